"""Reading a file however an editor saved it."""

import codecs
import json
import os
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

from jiyi.errors import InputError
from jiyi.text import simplified

MAX_BYTES = 256 * 2**20
MAX_NESTING = 100

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    ("\ufeff".encode("gb18030"), "gb18030"),
)
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_LEGACY = ("gb18030", "cp950", "cp1252")
_COMMON_HAN = (("gb2312", b"\xb0\xa1", b"\xd7\xf9"), ("big5", b"\xa4\x40", b"\xc6\x7e"))
"""Each standard lists its everyday characters first."""
_PUNCTUATION = "，。、：；！？（）《》「」『』【】“”‘’…—–·～\u3000"
_WESTERN_SIGNS = "“”‘’„«»…—–·•€£¥°©®™§½¼¾¿¡×\xa0à"
_SAMPLE = 20_000
_LEAST_LIKELIHOOD = 0.3
_CONTROL = re.compile("[\0-\x08\x0e-\x19\x1c-\x1f]")
_NON_ASCII = re.compile("[^\0-\x7f]+")


def decode(data: bytes) -> str:
    """The text in UTF-8, UTF-16, UTF-32, GBK, Big5 or Windows-1252. A last character that is cut short is U+FFFD."""
    encoding = encoding_of(data)
    return data.decode(encoding, "replace").removeprefix("\ufeff")


def encoding_of(data: bytes) -> str:
    """The codec that reads these bytes best."""
    for mark, encoding in _MARKS:
        if data.startswith(mark) and _read(data, encoding) is not None:
            return encoding
    utf8 = _read(data, "utf-8")
    if b"\0" in data[:_SAMPLE]:
        stray = utf8 is not None and data.isascii() and data.count(0) * 10 <= len(data) and b"\n\0" not in data
        if not stray and (wide := _likeliest(data, _WIDE)):
            return wide
        if utf8 is None or data.count(0) * 10 > len(data):
            raise InputError("It is not a text file.")
    if utf8 is not None and not _is_chance(utf8, data):
        return "utf-8"
    if not _is_damaged_utf8(data) and (legacy := _likeliest(data, _LEGACY + _WIDE[2:])):
        return legacy
    if utf8 is not None:
        return "utf-8"
    line = data.decode("utf-8", "replace").partition("\ufffd")[0].count("\n") + 1
    raise InputError(f"It is not UTF-8, UTF-16, GBK, Big5 or Windows-1252 text (line {line}). Save it as UTF-8.")


def read_json(path: str | os.PathLike[str]) -> Any:
    """The data in a JSON file of at most `MAX_BYTES`, nested at most `MAX_NESTING` deep."""
    try:
        with Path(path).open("rb") as file:
            _check_size(os.fstat(file.fileno()).st_size, str(path))
            data = file.read(MAX_BYTES + 1)  # A pipe states no size.
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
    return parse_json(data, str(path))


def parse_json(data: bytes, name: str) -> Any:
    """The same for bytes that are already read. Errors begin with `name`."""
    _check_size(len(data), name)
    too_deep = InputError(f"{name} is nested more than {MAX_NESTING} levels deep.")
    try:
        text = decode(data)
        parsed = json.loads(text if "\n" in text else text.replace("\r", "\n"), strict=False)
    except InputError as error:
        raise InputError(f"{name} cannot be read. {error}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{name} is not valid JSON (line {error.lineno}).") from None
    except ValueError:
        raise InputError(f"{name} holds a number with too many digits.") from None
    except RecursionError:
        raise too_deep from None
    level = [parsed]
    for _ in range(MAX_NESTING):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    if level:
        raise too_deep
    return parsed


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 2**20} MB.")


def _read(data: bytes, encoding: str) -> str | None:
    """The text without a last character that is cut short, or None if the bytes are not in this encoding."""
    try:
        return codecs.getincrementaldecoder(encoding)().decode(data)
    except UnicodeError:
        return None


def _is_chance(text: str, data: bytes) -> bool:
    """Whether bytes are UTF-8 only by chance, as a few Chinese names are in GBK, or a last `é` in Windows-1252."""
    if text.isascii():
        return len(data) == len(text) + 1 and text[-1:].isalpha()
    runs = _NON_ASCII.findall(text) if len(data) - len(text) < 12 else []
    if runs and all(len(run) == 1 and run.isalpha() and run < "\u0800" and f'"{run}' in text for run in runs):
        return not re.search(r"[^\0-\x7f][\w ]", text)  # A lone "è" in quotes is 猫.
    for run in runs:
        scripts = {unicodedata.name(letter, "?").split()[0] for letter in run if letter not in _WESTERN_SIGNS}
        if max(run) < "\u0800" and (len(scripts) > 1 or "?" in scripts) and "COMBINING" not in scripts:
            return True
    return False


def _is_damaged_utf8(data: bytes) -> bool:
    """Chinese in UTF-8 with a bad byte can pass for GBK, and would come out as nonsense."""
    text = data.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    return bad > 0 and len(re.findall("[\u3000-\u9fff]", text)) > 2 * bad + 1


def _likeliest(data: bytes, encodings: tuple[str, ...]) -> str | None:
    """Of equally likely encodings, the first."""
    scores = {encoding: _likelihood(text, encoding) for encoding in encodings if (text := _read(data, encoding))}
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] >= _LEAST_LIKELIHOOD else None


def _likelihood(text: str, encoding: str) -> float:
    """From 0 to 1: how much of the text is what people write."""
    if len(_CONTROL.findall(text[:_SAMPLE])) * 20 > len(text[:_SAMPLE]):
        return 0
    if encoding in _WIDE:
        counts = Counter(text[:_SAMPLE])
        share = sum(n * (1 if letter < "\u0500" else _weight(letter)) for letter, n in counts.items()) / counts.total()
        # With no ASCII at all it is a long shot, which a legacy encoding that fits should beat.
        return share if min(counts) < "\x80" else 0.5 * (share > 0.9)
    total, length = 0.0, 0
    for run in _NON_ASCII.finditer(text):
        neighbours = text[max(run.start() - 1, 0) : run.start()] + text[run.end() : run.end() + 1]
        in_word = any(map(str.isalpha, neighbours))
        letters = run[0][:_SAMPLE]
        if encoding != "cp1252":
            total += sum(map(_weight, letters)) * (0.8 if in_word and len(letters) == 1 else 1)
        elif len(letters) <= 3:
            total += sum(0.9 for letter in letters if letter in _WESTERN_SIGNS or (in_word and letter.isalpha()))
        if (length := length + len(letters)) > _SAMPLE // 10:
            break
    return total / length if length else 0


def _weight(letter: str) -> float:
    if letter in _PUNCTUATION or "\U0001f300" <= letter <= "\U0001faff":
        return 1
    if not "\u4e00" <= letter <= "\u9fff":
        return 0
    (gb, gb_first, gb_last), (big5, big5_first, big5_last) = _COMMON_HAN
    in_gb = gb_first <= simplified(letter).encode(gb, "ignore") <= gb_last
    return 1 if in_gb else 0.6 if big5_first <= letter.encode(big5, "ignore") <= big5_last else 0.4
