"""Whose words a message holds. Only the sender's own give facts, a request to forget, or a yes.

It goes by the shape of the message. Where that leaves it open whose some words are, they are not the sender's.
The patterns ignore letter case, and see Chinese in simplified characters.
"""

import re
from dataclasses import dataclass

from jiyi.text import clean, compiled, plain
from jiyi.text.additions import FIRST_PERSON, SET_ASIDE, as_typed, is_programs
from jiyi.text.once import once

__all__ = ["LONGEST_MESSAGE", "SET_ASIDE", "Words", "perhaps_own", "speaks_of_a_text", "split_words"]

LONGEST_MESSAGE = 1500
"""Characters. Longer words are mostly pasted, so only their first line counts, up to this length."""

_CODE = r"(?s)```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|\"\"\".*?(?:\"\"\"|\Z)"
_SET_OFF_LINE = r"(?m)^(?:>|#|//|<\w|[\[【][^\]】\n]*\d| {4}|\t).*"
_QUOTATION = (
    r"“[^”]*”?|「[^」]*」?|『[^』]*』?|(?<!\d)\"[^\"]*\"?|`[^`]*`|‘(?:[^’']|[’'](?=[a-z]))*[’']"
    r"|(?<![a-z0-9])'(?:[^'\n]|'(?=[a-z]))+'"
)
_SPEECH = r"[,!?;，。！？；：\n我]|(?<!\b\w\w)(?<!\b\w)\.(?!\w)|\b(?:i|my|me)\b|.{40}"  # else it is a name or a term

_TEXT = (
    r"(?:\b(?:e-?mail|mail|letter|message|text|note|sentence|paragraph|essay|draft|cv|r[eé]sum[eé]|bio|profile|intro\w*"
    r"|post|review|comment|ticket|transcript|thread|article|document|customer|applicant|candidate)s?\b"
    "|邮件|来信|消息|短信|留言|评论|简历|文章|作文|文案|工单|记录|介绍|句子|文字|内容)"
)
_WORK = (  # what is asked of a text
    r"(?:\b(?:translate|proofread|re(?:write|phrase|word)|paraphrase|summari[sz]e|how (?:do (?:i|you)|to) say)\b"
    "|翻译|翻成|译成|润色|改写|校对|纠错|改错|缩写|扩写|续写|总结|概括|怎么[说写讲])"
)
_POINTS = (
    r"\b(?:th(?:is|ese)(?! (?:week|month|year|morning|afternoon|evening|summer|winter|time))|following|below|above)\b"
    "|这(?![里儿边周么几]|个?[月星礼])|[上下]面|以[上下]|如下|上述"
)
_ASKS = (
    r"[?？]|\b(?:please|help|(?:can|could|would) you|i (?:need|want|would like))\b|^(?:what|how|why|which|is|are|does"
    rf"|should|write|draft|make|tell|give|check|fix|edit|review|reply|answer|explain)\b|{_WORK}"
    "|[帮请吗]|麻烦|怎么|如何|什么|看看|看一?下"
)
_ROLE = (
    r"\b(?:pretend|(?:assume|play|take on) the (?:role|part)|role[- ]?play|act (?:as|like)|imagine|suppose"
    r"|hypothetical|in character|you are (?:now )?(?:an?|my)\b|let'?s (?:say|play|assume)|my character|lyrics"
    r"|(?:write|tell|continue)\b.{0,30}\b(?:story|poem|song|dialogue|monologue|scene)"
    r"|in (?:this|my|the) (?:story|game|novel))\w*"
    "|扮演|假装|假设|假定|设想|想象|角色|cosplay|你(?:现在)?是一[个名位只]|你现在是|你就?是我的|你来?当我|的口吻"
    "|第一人称|台词|歌词|剧本|(?<!在)[写编讲].{0,10}(?:故事|小说|作文|对话)|造句|例句|玩.{0,3}游戏吧"
)
_HANDS_OVER = (  # "Translate", "fix this", "I got this email", "what do you make of this?"
    rf"(?:\b(?=[a-z])|^|(?<=[\W请我忙])|把.{{1,30}}){_WORK}|\b(?:edit|polish|correct|fix|improve|check) (?:th\w+|my)\b"
    r"|\bthe following|\brepeat after|\bhere(?: is|'s| are) (?:an?|the|my|what|some)\b"
    rf"|(?:{_POINTS})[\w ]{{0,12}}?{_TEXT}"
    rf"|\A[^.!?。！？]*(?:{_POINTS})[\w ]{{0,20}}[?？]|\bthis\?|(?:下面|以下|如下)[是这的]|这[段句封篇](?!时间)"
    "|跟我[念读说]"
    r"|(?<=[a-z]{3}[.?!] )(?=(?:dear|hi|hello)\b)|(?<=[。？])(?=[你您]好)"
)
_GOES_ON = r"[,.!?;:，。！？；：\n]\W*(?:\w+ \w+ \w|[^\W\x00-\xff]{4})"
_KEEP = (
    r"\b(?:remember|keep in mind|make a note|note (?:this|that|down)|from now on|going forward|always|whenever)\b"
    "|记(?:住|一?下|着|好|得)|牢记|备忘|别忘|以后|今后|从现在"
)
_OWN_LABEL = (  # It introduces more of the sender's own words.
    rf"(?:{_KEEP})(?: (?:this|that|the following|for \w+))*$|(?:记住|记一?下)[^，。]{{0,4}}$"
    r"|(?:^|[,.!] )(?:quick |final |one more )?(?:note|fyi|btw|ps|update|correction|typo|decision|important|thing"
    r"|heads up|\w+ news|(?:for )?(?:context|the record|future reference)|(?:a (?:bit|little) )?about (?:me|myself))$"
    r"|(?:^|\W)(?:[你您]好|[跟和]你说|告诉你|先?自我介绍一下|(?:补充|更新|更正|纠正|提醒)(?:一下)?|请?注意"
    "|对了|好消息|关于我|我们?(?:决定|定下来|说好)了)$"
)
_COLON = r"(?:：|:(?![\d/\\)(]))(?=\s*\S)"
_VALUE = r" ?(?-i:[A-Z][a-z]+(?:,? (?:and )?[A-Z][a-z]+)*)[.!]?$"  # "I have two sons: Tom and Ben."
_COPULA = r"(?:\bmy [\w ]{1,30} (?:is|are)|我.{0,10}[是叫])$"
_GREETING = r"(?:(?:hi|hello|hey|there|good \w+|thanks|thank you|yes|ok|okay|[你您]好呀?|大家好|嗨|哈喽|谢谢|好的)\W*)"
_OF_ONESELF = rf"{_GREETING}{{0,3}}(?:$|(?:i|im|my|we|our|call me)\b|[我俺]|本人)"
_REPORTS = rf"{_TEXT}(?! (?:is|address))|\b(?:wrote|writes|said|says|sent|received)\b|发[来的给]|收到|[说写问]道?\W*$"
_LETTER = (
    r"\A(?:dear |尊敬的|亲爱的)|\A(?:hi|hello) (?!there)\w+(?: \w+)?,\n"
    r"|\n(?:(?:\w+ )?(?:regards|wishes|sincerely)|best|cheers|thanks|thank you),\s+(?-i:[A-Z])|\n此致"
)
_REPLY = (
    r"\b(?:reply|respond|(?<=\w )answer|thoughts)\b|回[复信她他]|[该么]回"
    r"|^(?!.*(?:\bmy\b|(?<!帮)我)).*(?:\bs?he\b|[他她])"  # someone who is nobody of the sender's
)
_CLOSING_CLAUSE = (  # "…, translate that into French", "… Is this a good bio?"
    rf"(?:{_WORK}|\b(?:edit|polish|correct|fix|improve|check|reply to|respond to) (?=th))"
    r"(?: ?(?:this|that|it)(?: \w+)?(?: (?:in|into|to) \w+| for me| please)*"
    r"|(?:一下|[成为].{2,3}|[吧下])*(?<![a-z]))\W*$"
    r"|\b(?:the (?:\w+ )?above|grammatical\w*)\b|\bis th(?:is|at)(?: \w+)? correct"
    rf"|\bthis\b.{{0,12}}{_TEXT}.{{0,20}}\?$"
    r"|上面|以上的?(?:这|内容|文字)|这[句段封篇].{0,12}(?:[吗样?？]|语病|通顺|意思)\W*$"
)
_CLAUSE_END = r"[,.!?;，。！？；\n]"
_UNBROKEN = r"(?<![^,.!?;:，。！？；：\n])[^,.!?;:，。！？；：\n]{300}"  # Nobody types so much without a pause.
_LONGEST_CLOSING, _LONGEST_LABEL = 200, 40  # characters


@dataclass(frozen=True, slots=True)
class Words:
    own: str
    """What the sender says for themselves: the message less what a client added, and less what was pasted.

    `SET_ASIDE` stands where something was pasted.
    """
    has_pasted: bool = False
    """The sender put other words beside their own, so their own may be about those."""
    by_program: bool = False
    """The whole message is a program's, such as a client's call for a title. It is passed on, and not stored."""


@once
def split_words(text: str) -> Words:
    """Find the sender's own words in a message. It takes time in proportion to the message's length."""
    text = clean(text).replace("\r\n", "\n").strip()
    if is_programs(text):
        return Words("", by_program=True)
    typed = as_typed(text)
    closing = _closing_request(typed)
    own = f"{SET_ASIDE}\n{_opening(closing)}" if closing else _opening(typed)
    return Words(own, has_pasted=SET_ASIDE in own)


@once
def perhaps_own(text: str) -> str:
    """The own words, with what follows a plain label on one line: "My meds: warfarin". A model may judge those."""
    words, typed = split_words(text), as_typed(clean(text).strip())
    label, *rest = compiled(_COLON).split(typed, maxsplit=1)
    if not (words.has_pasted and rest) or "\n" in typed or len(label) > _LONGEST_LABEL or len(typed) > _LONGEST_CLOSING:
        return words.own
    seen = plain(label)
    is_plain = not any(_search(pattern, seen) for pattern in (_ASKS, _POINTS, _REPORTS, _ROLE, _HANDS_OVER))
    # "Tom: I live in Ghent" is Tom's.
    return split_words(f"{label}, {rest[0]}").own if is_plain and not FIRST_PERSON.search(rest[0]) else words.own


def speaks_of_a_text(words: str) -> bool:
    """Whether what follows these words may be that text, though nothing sets it off."""
    return bool(_search(_REPORTS, plain(words)))


def _closing_request(text: str) -> str:
    """The words at the end that ask about all that comes before them, if there are such."""
    above, _, line = text.rpartition("\n")
    seen = plain(line[:_LONGEST_CLOSING])
    if above and _search(_ASKS, seen) and _search(f"{_POINTS}|the {_TEXT}|{_WORK}|{_REPLY}", seen):
        return line if len(line) <= _LONGEST_CLOSING and not _is_kept(seen) else ""
    end = text[-_LONGEST_CLOSING:]
    seen = plain(end)
    if not (request := _search(_CLOSING_CLAUSE, seen)) or _is_kept(seen[: request.end()]):
        return ""
    start = max((mark.end() for mark in compiled(_CLAUSE_END).finditer(seen, 0, request.start())), default=0)
    return end[start:].strip() if start else ""


def _opening(text: str) -> str:
    """`text` up to where it hands over to other words, less code and quoted speech."""
    if len(text) > LONGEST_MESSAGE:
        line, line_end, _ = text[: LONGEST_MESSAGE - 2].partition("\n")
        text = f"{line}\n{SET_ASIDE}" if line_end else line + SET_ASIDE
    if _search(_LETTER, plain(text)):
        return SET_ASIDE
    text = compiled(_SET_OFF_LINE).sub(SET_ASIDE, compiled(_CODE).sub(SET_ASIDE, text))
    text = compiled(_QUOTATION).sub(lambda quoted: SET_ASIDE if _search(_SPEECH, quoted[0]) else quoted[0], text)
    seen = plain(text)
    unbroken = _search(_UNBROKEN, seen)
    end = min(_own_lines(seen), _colon(seen), _frame(seen), unbroken.start() if unbroken else len(seen))
    return text if end == len(text) else text[:end] + SET_ASIDE


def _own_lines(text: str) -> int:
    """Where the sender's lines end: after a heading, a question or a request, or a line that speaks of a text."""
    position, is_speaking = 0, False
    for line in text.split("\n")[:-1]:
        position += len(line) + 1
        words = line.strip().rstrip(":：")
        if not words or _search(_OWN_LABEL, words):
            is_speaking |= bool(words)
            continue
        is_speaking |= bool(compiled(_OF_ONESELF).match(words))
        hands_over = _search(f"{_ASKS}|{_POINTS}|{_REPORTS}|^\\W{{3,}}$", words)
        if not compiled(_KEEP).match(words) and (hands_over or not is_speaking):
            return position
    return len(text)


def _colon(text: str) -> int:
    """Where a colon introduces other words. It does unless they are a value, or what the sender says of themselves."""
    for colon in compiled(_COLON).finditer(text):
        label = text[max(colon.start() - 80, 0) : colon.start()].rpartition("\n")[2].rstrip()
        rest = text[colon.end() :]
        is_value = compiled(_VALUE).match(rest) or (_search(_COPULA, label) and not FIRST_PERSON.search(rest[:12]))
        if not (is_value or _search(_OWN_LABEL, label)):
            return colon.end()
    return len(text)


def _frame(text: str) -> int:
    """Where a game or a story begins, or a text to work on. "Always translate what I say" hands over no text."""
    role, work = _search(_ROLE, text), _search(_HANDS_OVER, text)
    ends = [role.end()] if role and _search(r"\w", text[role.end() :]) else []
    if work and not _is_kept(text[: work.end()]):
        rest = text[work.end() :]
        if FIRST_PERSON.search(rest) or _search(_GOES_ON, text[work.end() - 1 :]):
            ends.append(work.end())
    return min(ends, default=len(text))


def _is_kept(text: str) -> bool:
    """Whether the last sentence is to be remembered or done from now on, and so is about no text at hand."""
    return bool(_search(_KEEP, compiled(r"[.!?。！？\n](?=\W*\w)").split(text)[-1]))


def _search(pattern: str, text: str) -> re.Match[str] | None:
    return compiled(pattern).search(text)
