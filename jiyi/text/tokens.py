"""Token counts with no tokenizer: an estimate that errs high, and is fair to Chinese.

Tokenizers spend about one token on four letters of English, but one or more on each Chinese character, and more
on digits and symbols than on letters. So the estimate is a price per UTF-8 byte, which needs one pass in C.
"""

_PARTS = 60
"""Prices are in sixtieths of a token."""

CUT_MARK = " […] "


def _price(byte: int) -> int:
    if byte >= 0xF0:  # the first byte of an emoji or a rare character
        return 150
    if byte >= 0xE0:  # of a Chinese, Japanese or Korean character
        return 72
    if byte >= 0xC0:  # of an accented, Greek, Cyrillic or Arabic letter
        return 45
    if byte >= 0x80:
        return 0
    character = chr(byte)
    if character.islower():
        return 16
    return 12 if character == " " else 36 if character.isupper() else 54


_PRICES = bytes(map(_price, range(256)))


def count_tokens(text: str) -> int:
    return -(-sum(text.encode("utf-8", "replace").translate(_PRICES)) // _PARTS)


def fitting(text: str, tokens: int) -> int:
    """How many leading characters of the text fit."""
    low, high = 0, min(len(text), tokens * _PARTS // _price(ord(" ")))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if count_tokens(text[:middle]) <= tokens else (low, middle - 1)
    return low


def cut(text: str, tokens: int) -> str:
    """Shorten a text to a budget. Its start and its end stay, since a request is usually at one of them."""
    if count_tokens(text) <= tokens:
        return text
    room = tokens - count_tokens(CUT_MARK)
    if room <= 0:
        return text[: fitting(text, max(tokens, 0))]
    head = fitting(text, room - room // 3)
    tail = fitting(text[::-1], room // 3)
    return text[:head] + CUT_MARK + text[len(text) - tail :]


def stands_for(shown: str, text: str) -> bool:
    """Whether what is shown is the text, whole or cut."""
    head, mark, tail = shown.partition(CUT_MARK)
    return shown == text or bool(mark and text.startswith(head) and text.endswith(tail))
