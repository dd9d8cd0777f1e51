"""The few explicit ways to ask for something to be forgotten. Every other wording is left to the model.

A form must match the whole message: "Forget the peanuts, add cashews" is no request.
"""

from dataclasses import dataclass, replace
from typing import Literal

from jiyi.memory.facts.reader import grammar_of
from jiyi.memory.facts.statements import read_statements
from jiyi.memory.facts.wording import key_words
from jiyi.records import Statement
from jiyi.text.grammar import after, before, groups, holds, split, starts, whole

Scope = Literal["everything", "session", "last message", "last fact", "subject"]

_LONGEST = 200  # characters


@dataclass(frozen=True, slots=True)
class ForgetRequest:
    scope: Scope
    subject: str = ""
    """What to look for: the words as they were typed, less "my" and "everything about"."""
    keys: tuple[str, ...] = ()
    """The slots that the subject names. Each stands for that key and for those that go on from it."""
    statements: tuple[Statement, ...] = ()
    """What the subject says, if it is a sentence: "I like tea"."""
    is_own: bool = False
    """The subject is called the speaker's: "my rent"."""
    is_wide: bool = False
    """All that is known of the subject is meant."""
    names_memory: bool = False
    """It can only be about the assistant's memory, whatever the subject is."""
    is_order: bool = True
    """False if it may only say that the speaker has forgotten, as 忘记我的手机号 may."""


_END = r"[\s.!。！~～]*"
_PLEASE = r"(?:(?:ok(?:ay)?|actually|now|please|just|kindly)[, ]+)*"
_WILL_YOU = rf"{_PLEASE}(?:(?P<asks>(?:can|could|would|will) you )|i (?:want|need|would like) you to )?{_PLEASE}"
_THANKS = rf"(?:[,.]? (?:please|thanks|thank you))?(?(asks)\??){_END}"
_DELETE = "(?:forget|delete|erase|remove|wipe|clear)"
_QING = "(?:(?:好的|对了)[，,]?)?(?:(?P<asks>请|麻烦|帮我|能不能|能)|你|彻底)*"
_BA = rf"(?:吧|[，,]?(?:好吗|可以吗)[？?]?|[，,]?谢谢)?(?(asks)吗?[？?]?){_END}"
_SHAN = "(?:删除|删掉|删了|清除|清空|抹掉|去掉|忘掉)掉?"
_JIYI = "从(?:你的)?记忆[里中]"

_OF_MEMORY = (
    rf"{_WILL_YOU}{_DELETE} (?P<o>.+?) from your memory{_THANKS}",  # Delete my address from your memory
    rf"{_WILL_YOU}{_DELETE} (?P<o>(?:all )?your memor(?:y|ies)(?: of me)?){_THANKS}",  # Wipe your memory
    rf"{_QING}{_JIYI}{_SHAN}(?P<o>.+?){_BA}",  # 从记忆中删除我的地址
    rf"{_QING}把(?P<o>.+?){_JIYI}{_SHAN}{_BA}",  # 把我的地址从你的记忆里删掉
    rf"{_QING}{_SHAN}(?P<o>关于.+?的记忆|你的(?:所有)?记忆){_BA}",  # 删除关于郑州的记忆
)
_ORDERS = (
    rf"{_WILL_YOU}forget (?P<o>.+?){_THANKS}",  # Please forget where I live
    rf"{_QING}忘掉(?P<o>.+?){_BA}",  # 忘掉我住在哪里
    rf"{_QING}把(?P<o>.+?)[都给]?忘掉{_BA}",  # 把我的名字忘掉
    rf"(?=请|.*吧{_END}$){_QING}忘[记了](?P<o>.+?){_BA}",  # 请忘记我的名字
    rf"(?=请|.*吧{_END}$){_QING}把(?P<o>.+?)[都给]?忘[记了]{_BA}",  # 把我的名字忘了吧
)
_UNSURE = (rf"忘记(?P<o>(?:我|关于).*?[^了。！]){_END}",)  # 忘记我住在哪里
_DELETIONS = (
    rf"{_WILL_YOU}{_DELETE} (?P<o>.+?){_THANKS}",  # Delete my address
    rf"{_QING}{_SHAN}(?P<o>.+?){_BA}",  # 删除我的地址
    rf"{_QING}把(?P<o>.+?)都?{_SHAN}{_BA}",  # 把我的地址删掉
)
_GOES_ON = r"[\n;!?，。；！？：]|[,.:](?!\w)|(?<!\d),| [-–] |—|[吗呢]$"
_NO_SUBJECT = "(?:about )?(?:it|this)|它|这个?|那个?"

_SCOPES: dict[Scope, str] = {
    "everything": r"(?:about )?me|everything(?: you (?:know|remember))?(?: about me)?|all about me"
    r"|(?:all )?your memor(?:y|ies)(?: of me)?"
    "|我|一切|你的(?:所有)?记忆"
    "|(?:所有)?(?:关于)?我的(?:一切|记忆|(?:所有|全部)的?(?:信息|记忆|事情?))|所有关于我的(?:信息|事情?)",
    "session": "(?:this|our) (?:whole |entire )?(?:conversation|chat)"
    "|(?:我们的?)?(?:这次|本次|这段|这个|当前)的?(?:对话|聊天)",
    "last message": "what i just (?:said|told you)|my last message|我?刚[才刚]我?(?:说|告诉你)的(?:那句)?话?",
    "last fact": "that(?: (?:fact|decision|instruction|preference))?|[这那](?:件事|条|个(?:决定|要求))",
}
_WIDE = (
    "(?:everything|all|anything|what)(?: you know| i (?:said|told you))? about (?P<o>.+)"
    "|(?:所有)?关于(?P<of>.+)的(?:一切|记忆|(?:所有|全部)?(?:信息|事情?|内容))"
)
_MATTER = "(?<=.)(?:的|这件)事情?$"
_LEAD = "(?:about |that (?=i|my )|the )"
_MINE = "(?:my |our |我们?的?)"

_SLOTS = {
    "(?:first |full )?name|名字|姓名|叫什么(?:名字)?": "name,surname,nickname",
    "surname|last name|姓|姓氏|姓什么": "surname",
    "where i live|city|location|(?:home )?address"
    "|住在?哪[里儿]?|住的地方|(?:所在的?)?城市|(?:家庭)?[住地]址": "city,address",
    "home ?town|where i(?:'m| am) from|老家|家乡": "hometown",
    "where i work|employer|workplace|在哪[里儿]?(?:工作|上班)|公司|(?:工作)?单位": "employer,workplace",
    "job|occupation|what i do for a living|职业|工作": "job,employer,workplace",
    "age|how old i am|年龄": "age,born",
    "birthday|date of birth|生日": "birthday,born",
    "school|学校": "school,grade",
    "(?:phone |mobile )?number|手机号码?|电话(?:号码)?": "phone",
    "e-?mail(?: address)?|邮箱(?:地址)?": "email",
    "allerg(?:y|ies)|what i(?:'m| am) allergic to|过敏(?:信息|史)?|对什么过敏": "allergy",
    "medications?|medicines?|用药": "medicine",
    "preferences|喜好|偏好": "preference,favourite",
}
"""The words for a slot, after any "my", and its keys."""
_AND = " and |[和、]"


def read_forget_request(text: str) -> ForgetRequest | None:
    """The request, if a message's own words are one of the explicit forms and nothing else."""
    if subject := _object(_OF_MEMORY, text):
        return replace(read_subject(subject), names_memory=True)
    if subject := _object(_ORDERS, text):
        return read_subject(subject)
    return replace(read_subject(subject), is_order=False) if (subject := _object(_UNSURE, text)) else None


def proposed_subject(clause: str) -> str | None:
    """What a clause asks to have forgotten or deleted, from memory or from elsewhere. Nothing is erased on that."""
    return _object((*_OF_MEMORY, *_ORDERS, *_UNSURE, *_DELETIONS), clause)


def read_subject(words: str) -> ForgetRequest:
    """What is meant by the words after "forget"."""
    words = words.replace("’", "'").strip()
    if scope := next((scope for scope, pattern in _SCOPES.items() if whole(pattern, words)), None):
        return ForgetRequest(scope, words)
    if wide := whole(_WIDE, words):
        words = "".join(groups(wide, words).values())
    matter = after(_LEAD, before(_MATTER, words))
    subject = after(_MINE, matter).strip("\"'“”「」 ")
    is_own = bool(starts(f"{_MINE}|(?:\\w+ ){{0,2}}i\\b", matter))
    statements = () if _slot(subject) else tuple(read_statements(matter))
    slots = [] if statements else [_keys(after(_MINE, part)) for _, part in split(_AND, subject)]
    keys = tuple(key for slot in slots for key in slot) if all(slots) else ()
    return ForgetRequest("subject", subject, keys, statements, is_own, bool(wide), bool(holds(_MATTER, words)))


def _object(forms: tuple[str, ...], text: str) -> str | None:
    text = text.strip()
    if len(text) > _LONGEST or not holds(f"{_DELETE}|[忘删清抹去]", text):
        return None
    found = next((groups(match, text)["o"] for form in forms if (match := whole(form, text))), None)
    return None if found is None or holds(_GOES_ON, found) or whole(_NO_SUBJECT, found) else found


def _keys(words: str) -> list[str]:
    if keys := _slot(words):
        return keys.split(",")
    owner, _, slot = words.partition("'s ")  # my son's name; in Chinese, 我女儿的生日 or 我老公叫什么
    for who, rest in [(owner, slot)] if slot else [(words[:at], words[at:].lstrip("的")) for at in (2, 1, 3)]:
        if (slot or not words.isascii()) and (keys := _slot(rest)):
            return [f"person:{key_words(grammar_of(who), who)}:{key}" for key in keys.split(",")]
    return []


def _slot(words: str) -> str | None:
    return next((keys for pattern, keys in _SLOTS.items() if whole(pattern, words)), None)
