"""What a client adds around the words that a person typed, and the messages that are a program's altogether.

`own_words.split_words` is the way in. All of this reads messages of any length, so every pattern's repeats are bounded
or stop at the end of a line, and none is tried twice on one line.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from jiyi.text.once import once

SET_ASIDE = "\ufffc"
"""Stands where words that are not the sender's were taken out, so that their neighbours do not read as one clause."""

FIRST_PERSON = re.compile(r"(?i)\b(?:i|i'?m|me|my|we|our)\b|[我俺咱]")

_TAG = re.compile(r"<(/?)([^\W\d][\w:.-]{0,40})(?:\s[^<>]{0,1000})?(?<!/)>")
_MARKER = re.compile(  # "[file content begin]", "--- End of notes.txt ---"
    r"(?im)^(?:[\[【]|[-=*<]{3})[^\n]{0,80}?(?:\b(?:begin|start)\b|开始|(\bend\b|结束))[^\n]{0,120}[\]】=*>-]$"
)
_WORDS_TAG = re.compile(r"(?i)(?:user[_-]?(?:message|input|request|prompt)|(?:user[_-]?)?(?:query|question))")
_MATERIAL = (
    r"\b(?:context|sources?|passages?|documents?|search results|knowledge|files?|attach\w+|metadata)\b"
    "|上下文|资料|知识|已知信息|搜索结果|参考|文件|文档|附件"
)
_TEMPLATE = re.compile(rf"(?i)\A#|{_MATERIAL}|\banswer\b|回答|作答")
_CAPTION = re.compile(rf"(?i)[^\n]{{0,40}}(?:{_MATERIAL})[^\n]{{0,40}}(?:[:：]|\]: [^\n]{{1,120}})")
_ASKED = re.compile(r"(?im)^(?:#+ )?(?:(?:user(?:'s)? )?(?:question|query)|(?:用户的?)?(?:问题|提问))[:：]\s*")
_ANSWER_CUE = re.compile(r"(?i)(?:#+ )?(?:\w+ )?(?:answer|回答|答案)[:：]")

_WHEN = r"\d\d?:\d\d|\d{4}[-/年]\d\d?[-/月]\d"
_FIELD = (
    r"(?:(?:user|sender|message|msg|chat|group|channel)[ _]?(?:id|name)|sender|nickname|timestamp"
    r"|current (?:date|time)[\w ]{0,10}|(?:用户|消息|群) ?(?:id|昵称|名称?|号)|发送[者人]|昵称|当前(?:时间|日期))"
)
_BRACKETED = rf"[\[【](?=[^\]】\n]{{0,160}}?(?:{_WHEN}|{_FIELD}[:：=]|\bid[:：=]))[^\]】\n]{{1,200}}[\]】]"
_STAMP = rf"(?:{_BRACKETED}[:：]?|{_FIELD}[:：][^\n]{{1,200}}(?=\n|\Z))"
_STAMPS_BEFORE = re.compile(rf"(?i)(?:{_STAMP}\s*){{1,8}}")
_STAMPS_AFTER = re.compile(rf"(?i)(?:\n{{1,4}}{_STAMP}| ?{_BRACKETED}){{1,8}}\Z")
_LOG_LINE = re.compile(rf"(?im)^{_BRACKETED}")
_STAMP_REACH = 600  # characters

_ROLE_LINE = re.compile(r"(?im)(?:^|(?<=>))(?:user|human|assistant|ai|用户|助手) ?[:：]")
_CHAT_TAG = re.compile("(?i)chat|conversation|history|messages")
_QUOTED = re.compile(r'"[^"\n]{0,200}"')
_SIGNS = (
    re.compile(r"(?i)\b(?:title|tags|follow-?ups?|search queries)\b|标题|標題|标签|標籤|后续问题|追问"),
    re.compile(
        r"(?i)\bjson\b|\bonly (?:return|output)|\b(?:return|output|respond|reply)(?: with)? only\b|\bnothing else\b"
        r"|\b(?:no|without) (?:punctuation|quot|other text)|[只仅](?:输出|返回)|直接(?:输出|返回)|标点"
    ),
    re.compile(r"\A#+ [^\n]{1,40}\n(?s:.{0,4000}?)\n#+ "),
)
"""A chore that clients ask for, an output that only a parser needs, and a template's headings."""
_SUMMARY = re.compile(
    r"(?i)(?:here is a )?summary of (?:the )?(?:previous |earlier )?conversation(?: to date| so far| earlier)?:\n"
    r"|(?:以下是|这是)?(?:此前|之前|历史)的?对话的?(?:摘要|总结)[:：]\n|<(?:conversation|history)[_-]summary>"
)
_ADDRESSES_US = re.compile(r"(?i)[?？]|\b(?:please|you|continue|let'?s)\b|[请你]|继续")


class _Block(NamedTuple):
    start: int
    end: int
    name: str = ""
    content: slice = slice(0)


def is_programs(text: str) -> bool:
    """Whether no person wrote any of it: it is a chore to do on a quoted chat, or a summary that stands for one."""
    if _SUMMARY.match(text):
        rest = text.rpartition("summary>" if text[0] == "<" else "\n")[2]
        return not (rest if text[0] == "<" else _is_personal(rest) or _ADDRESSES_US.search(rest))
    if "\n" not in text or not (first := _ROLE_LINE.search(text)):
        return False
    if holder := next((block for block in _blocks(text) if block.start <= first.start() < block.end), None):
        if not _CHAT_TAG.search(holder.name):
            return False
        # A client may put the chat ahead of what a person typed, so words after it are judged alone.
        task = text[holder.end :].strip() or text[: holder.start]
    else:
        last_turn = _ROLE_LINE.split(text)[-1]
        task = text[: first.start()] + ("\n\n" in last_turn) * last_turn.rpartition("\n\n")[2]
    return sum(bool(sign.search(task)) for sign in _SIGNS) >= 2 and not _is_personal(_QUOTED.sub("", task))


def _is_personal(text: str) -> bool:
    return "?" in text or "？" in text or bool(FIRST_PERSON.search(text))


@once
def as_typed(text: str) -> str:
    """`text` less what a client added. A block in the midst of the words was pasted, and is set aside."""
    blocks = _blocks(text)
    edges = [0, *(edge for block in blocks for edge in block[:2]), len(text)]
    stretches = [text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]
    stretches[:-1] = map(_less_caption, stretches[:-1])
    outside = [words for stretch in stretches if (words := _less_stamps(stretch))]
    is_template = bool(outside) and _opens_template(outside[0])
    wrapped = [block for block in blocks if _WORDS_TAG.fullmatch(block.name)]
    if len(wrapped) == 1 and (not outside or (is_template and len(blocks) > 1)):
        return text[wrapped[0].content].strip()
    if not outside:
        return ""
    has_material = bool((blocks and stretches[0]) or re.search(f"(?i){_MATERIAL}", outside[0][:300]))
    if is_template and has_material and len(asked := _ASKED.split(outside[-1])) > 1:
        words, _, cue = asked[-1].rpartition("\n")
        return words.strip() if _ANSWER_CUE.fullmatch(cue) else asked[-1]
    if len(outside) == 1 or (is_template and stretches[-1]):
        return outside[-1]
    # What stands between two blocks may be a document that closes its own tag, to pass for the user.
    return SET_ASIDE.join((stretches[0], stretches[-1]))


def _opens_template(text: str) -> bool:
    opening = text[:300].partition("\n")[0]
    return bool(_TEMPLATE.search(opening)) and not _is_personal(opening)


def _less_caption(text: str) -> str:
    """`text` less a last line that only names the block after it, such as "Attached files:"."""
    rest, _, last = text.rpartition("\n")
    return rest.strip() if _is_caption(last) else text


def _is_caption(line: str) -> bool:
    return bool(_CAPTION.fullmatch(line)) and not _is_personal(line)


def _less_stamps(text: str) -> str:
    """`text` less the sender's id and the time. Where the next lines have a time too, it is a pasted log."""
    words = text[stamps.end() :] if (stamps := _STAMPS_BEFORE.match(text)) else text
    if ("]" in words or "】" in words or "\n" in words) and (
        stamps := _STAMPS_AFTER.search(words, max(len(words) - _STAMP_REACH, 0))
    ):
        words = words[: stamps.start()].rstrip()
    return text if words != text and _LOG_LINE.search(words) else words


def _blocks(text: str) -> list[_Block]:
    """The outermost stretches between a tag and its closing tag, between two markers, or in a captioned fence."""
    found: list[_Block] = []
    opened = defaultdict[str, list[re.Match[str]]](list)
    closed: dict[str, re.Match[str]] = {}
    for tag in (*_TAG.finditer(text), *_MARKER.finditer(text)):
        name = tag[2] if tag.re is _TAG else ""
        if not tag[1]:
            opened[name].append(tag)
        elif opening := opened[name].pop() if opened[name] else closed.get(name):  # A stray one ends its block anew.
            closed[name] = opening
            found.append(_Block(opening.start(), tag.end(), name, slice(opening.end(), tag.start())))
    fences = list(re.finditer("(?m)^```.*", text)) if "```" in text else []
    for opening, closing in zip(fences[::2], fences[1::2], strict=False):
        if _is_caption(text[max(opening.start() - 300, 0) : opening.start()].rstrip().rpartition("\n")[2]):
            found.append(_Block(opening.start(), closing.end()))
    outermost: list[_Block] = []
    for block in sorted(found, key=lambda block: (block.start, -block.end)):
        if not outermost or block.start >= outermost[-1].end:
            outermost.append(block)
        elif block.end > outermost[-1].end:
            outermost[-1] = outermost[-1]._replace(end=block.end)
    return outermost
