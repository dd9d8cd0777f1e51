"""Words that tell what kind of thing a message says or a query asks, per language. Patterns are for folded text."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

from jiyi.text import compiled
from jiyi.text.words import QUESTION

_MONTHS_AND_DAYS = (
    "january|february|april|june|july|august|september|october|november|december"
    "|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
)

# Each cue has an English pattern, matched as whole words, and a Chinese one.
SAYS: Mapping[str, tuple[str, str]] = {
    "self": (r"i|my|me|we|our|mine", r"我|咱"),
    "listener": (r"you|your|yours", r"你|您"),
    "time": (
        rf"yesterday|today|tonight|tomorrow|ago|recently|lately|since|(?:last|next|this) (?:week|weekend|month|year"
        rf"|night|morning|summer|winter|spring|fall|autumn)|the other day|(?:19|20)\d\d|{_MONTHS_AND_DAYS}",
        r"[昨今明前后][天日晚早年]|去年|最近|刚[才刚]|[上下这本]个?(?:周|星期|月)|周[一二三四五六日末]|\d[月日号]",
    ),
    "amount": (
        r"\d{1,9}[a-z]{0,3}|two|three|four|five|six|seven|eight|nine|ten|twelve|twice|dozen|hundred|thousand",
        r"[两三四五六七八九十百千万][个次本只件位天年元块岁]",
    ),
    "duration": (
        r"(?:minute|hour|day|week|month|year)s|an? (?:hour|week|month|year)",
        r"分钟|小时|个月|[\d两三四五六七八九十半几][天周年]",
    ),
    "taste": (
        r"(?:i|we)(?:'m|'ve| am| have)?(?: \w{1,12}){0,2} (?:like|love|enjoy|prefer|hate|dislike|avoid|adore|refuse"
        r"|allergic|fan|passionate|interested|stand)|favou?rite|preference",
        r"喜欢|喜爱|讨厌|偏好|偏爱|最爱|爱[吃喝看听玩]|不[吃喝爱]|过敏|受不了|习惯|感兴趣",
    ),
    "denial": (r"not|never|no|cannot|without|only|\w{2,6}n't", r"不|没|只|从未"),
    "event": (
        r"(?:i|we)(?:'ve| have)?(?: just| recently| finally| also| actually| even)? (?:\w{2,12}ed|went|got|had|took"
        r"|made|bought|saw|met|did|found|began|won|lost|ran|read|wrote|gave|been|was|were|spent|left)",
        r"[去买到看做吃成加始]了|已经|完成|[去看吃做]过",
    ),
    "plan": (r"plan|plans|planning|going to|gonna|thinking (?:of|about)|i'll|hoping to", r"打算|计划|准备|想要|将"),
    "request": (
        r"(?:can|could|would|do) you|please|^(?:write|give|tell|explain|create|make|list|describe|what|how|why)",
        r"请|帮我|能不能|可以.{0,12}吗|怎么|如何",
    ),
    "reason": (r"because|since|so that|inspired|reason|that's why", r"因为|由于|所以|为了|原因"),
}

ASKS: Mapping[str, tuple[str, str]] = {
    "when": (
        r"when (?:did|was|is|will|were|do|does|am|are|has|have)|^when|(?:what|which) (?:day|date|month|year|time)"
        r"|how long|how many (?:days|weeks|months|years)",
        r"什么时候|何时|哪一?[天年]|几月|几号|几点|多久|多长时间|多少天",
    ),
    "amount": (r"how (?:many|much|often|old|far)|total|number of", r"多少|几[个次本只件位岁]|总共|一共"),
    "reply": (
        r"you(?:'ve| have| had)?(?: \w{1,12})? (?:said|told|mentioned|suggested|recommended|gave|provided|wrote|listed"
        r"|explained|created|made|shared|advised|proposed|showed)|did you|your (?:answer|advice|suggestion|reply"
        r"|recommendation)s?|(?:previous|last|earlier|our) (?:conversation|chat|discussion)|we (?:discussed|talked)"
        r"|the assistant",
        r"[你您].{0,8}(?:说过|说的|说了|提到|提过|推荐[的过了]|建议[的过了]|写[的过了]|给的|给我的|告诉过|回答)|助手",
    ),
    "advice": (
        r"recommend|suggest|should i|(?:can|could|do) i|any (?:tips|ideas|advice|suggestions|recommendations)"
        r"|best|good|some|help me",
        r"推荐(?![的过了])|建议(?![的过了])|应该|怎么办|有什么好|帮我",
    ),
    "past": (r"did|was|were|had|(?:has|have) \w{1,12} (?:\w{2,12}ed|been|done)", r"了|过|曾|当时"),
    "self": SAYS["self"],
    "reason": (r"why|reason|inspired|motivated", r"为什么|为何|原因"),
    "taste": (r"like|likes|enjoy|enjoys|prefer|prefers|favou?rite|hobby|hobbies|interests", r"喜欢|偏好|爱好|习惯"),
    "latest": (r"now|currently|current|latest|recent|recently|these days|still", r"现在|目前|最近|最新|如今"),
}

SMALL_TALK = (
    r"thank you|thanks?|thx|ty|cheers|so much|very much|a lot|again|many|ok|okay|alright|all right|got it|i see|sure"
    r"|yes|yeah|yep|no problem|no worries|nope|no|hi|hello|hey|there|bye|goodbye|see you|later|good|morning"
    r"|afternoon|evening|night|great|cool|nice"
    r"|perfect|awesome|fine|sounds|makes sense|that's|that helps|lol|(?:ha){2,9}|wow|oh|hm{1,9}",
    r"谢谢[你您]?|多谢|感谢|非常|太|辛苦|[你您]好|早上好|晚上好|早安|晚安|再见|拜拜|好的|明白|知道了|收到|没问题|没事|不客气"
    r"|不错|可以|是的|在吗|[好行对嗯哦噢哈嗨啊呀啦了吧棒懂]",
)
_LONGEST_SMALL_TALK = 60

FOLLOW_UP = (
    r"^(?:(?:ok|okay|so|thanks)\W{1,3})?(?:and|what about|how about|what else|anything else|why(?: not)?(?=\W*$))"
    r"|(?<!is )(?<!are )there(?! (?:is|are|was|were)\b)|he|she|him|her|his|they|them|their|its|tell me more"
    r"|(?:it|that|those|then|(?:that|this|which|the other) one|the same)(?=(?: \w{1,12})?\W*$)|that (?:place|time|day)",
    r"^(?:那|还有|然后|后来|为什么\W*$)|呢\W*$|[那这](?:里|边|儿|个|家|件|本|次|时)|(?<![其吉])他|[她它]|再说说|详细",
)
_LONGEST_FOLLOW_UP = 60, 20  # characters, in English and in Chinese

RESUMING = (
    r"(?:where (?:\w+ )?(?:we|i)|we) (?:leave|left) (?:\w+ )?off|what were we (?:doing|working|talking|discussing)"
    r"|where (?:did|had|have) we (?:get|got|stop)\w*|where we (?:stopped|got to)|how far (?:did|have|had) we",
    r"(?:[聊说讲做写学改弄]|进行|进[度展])到(?:哪|什么)",
)
"""A question about where earlier talk or work had got to."""
PERHAPS_RESUMING = (
    r"(?:last|previous|earlier) (?:time|chat|session|conversation)|where (?:were|are) we|where was i(?=\W*$)|"
    r"where we were|(?:pick|picking) (?:\w+ )?(?:back )?up (?:from|again)"
    r"|(?:continue|resume|carry on with|get back to)(?= (?:our|the|my|work))",
    r"(?<![马晚早])上一?[次回]|进度|进展|接着.{0,2}[聊说讲做写]|继续(?:之前|昨天|我们)",
)
"""The same, if the question says no more, or names something that was talked of."""
TALK = (
    r"(?:we|i) (?:\w+ )?(?:talk|discuss|chat|speak|spoke|cover|tell you|told you|ask)\w*",
    r"(?:聊|讨论|谈|[跟和]你说|问你?)[了过的]?些?[什啥哪]",
)
OF_TALK = (
    r"work\w*|project|progress|status|stand\w*|talk\w*|discuss\w*|things?|stuff|remind|let|ok|okay|hi|hey|back|stop\w*"
    r"|end\w*|time|get|got|go|chat\w*|conversation|session|sorry|again|right",
    r"咱|工作|项目|任务|事情?|话题|内容|来着|一下|怎么样|如何|哪[儿里一]?步?|[到聊说做啥些里]|继续|接着|之前",
)
"""Words of such a question that name no subject."""

OVERVIEW = (
    r"sum (?:\w+ )?up|summari[sz]e|an? (?:\w+ )?(?:summary|overview|timeline)|recap"
    r"|(?:^|(?<=you )|(?<=please ))list|everything (?=i\b|we\b|you\b)|(?:what|which) order|in order(?! to| for)",
    r"总结|概括|回顾|梳理|汇总|时间线|列出|列举|哪些|所有|顺序",
)
"""A request for all of something, and not for one thing."""
OF_OVERVIEW = (
    r"give|tell|told|said|know|remember|briefly|quickly|everything|whole|far|chats|conversations|done|happened",
    r"帮|给|简单|目前|为止|现在|整个|对话|聊天|告诉|[讲提过跟]",
)
"""Words of such a request that name no subject."""
WHAT = (r"what", r"什|啥|哪")
OURS = (
    r"(?:what|everything|all|things|stuff) (?:\w+ )?(?:we|i)|our|my|about me",
    r"(?<![给帮])(?:咱|我们)|我的|我.{0,2}[说讲提]|我告诉|关于我",
)
"""Whose things are to be summed up. "Can I get a summary?" only says who asks."""
THIS_TALK = (r"this|that|it|above|just|chat|conversation", r"这|刚|上面|以上|对话|聊天")
"""What the window holds already."""

EARLIER = (
    r"before|(?<!how )old|former|previous\w*|earlier|first|used to|ever|happened",
    r"(?<![目当提])前(?![面天])|原[来先]|那时|最初|旧",
)

ACKNOWLEDGING = (r"got it|noted|understood|nice to meet you", r"知道了|记[下住]了|明白了|很高兴认识你")
"""How an answer opens that may do no more than confirm what the user said."""

QUESTION_ENDINGS = ("?", "？", "吗", "嗎", "呢")
WORD = re.compile(r"[a-z0-9]+|\w")
"""A word of folded text, as `DENIALS` has them: in Chinese, one character."""
DENIALS = frozenset(("not", "no", "never", "t", "cannot", "without", *"不没别未无非"))


@cache
def _compiled(english: str, chinese: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(rf"\b(?:{english})\b", re.ASCII), re.compile(chinese)


def count(cues: Mapping[str, tuple[str, str]], folded: str) -> list[int]:
    """How often each of a table's cues occurs, in the table's order."""
    languages = 1 if folded.isascii() else 2
    return [sum(len(pattern.findall(folded)) for pattern in _compiled(*cue)[:languages]) for cue in cues.values()]


def holds(cue: tuple[str, str], folded: str) -> bool:
    return any(pattern.search(folded) for pattern in _compiled(*cue)[: 1 if folded.isascii() else 2])


def without(cues: Iterable[tuple[str, str]], folded: str) -> str:
    for cue in cues:
        for pattern in _compiled(*cue):
            folded = pattern.sub(" ", folded)
    return folded


def is_small_talk(folded: str) -> bool:
    """Whether a text only greets, thanks or agrees, so that nothing need be recalled for it."""
    if len(folded) > _LONGEST_SMALL_TALK:
        return False
    return not any(character.isalnum() for character in without([SMALL_TALK], folded))


def looks_back(folded: str) -> bool:
    """Whether a question may be about what no longer holds."""
    return any(holds(cue, folded) for cue in (ASKS["past"], ASKS["when"], EARLIER))


def may_resume(folded: str) -> bool:
    return holds(RESUMING, folded) or holds(PERHAPS_RESUMING, folded)


def asks_how_it_was(folded: str) -> bool:
    """Whether a question is short, and about the asker's own earlier life."""
    return len(folded) <= 100 and holds(EARLIER, folded) and holds(ASKS["self"], folded)


def asks(folded: str) -> bool:
    """Whether a text asks for something, and does not only tell."""
    wordings = SAYS["request"], ASKS["advice"], ASKS["amount"], ASKS["when"], OVERVIEW
    return "?" in folded or bool(QUESTION.search(folded)) or any(holds(cue, folded) for cue in wordings)


def is_follow_up(folded: str) -> bool:
    """Whether a text is short and points back at what was just said, as "and there?" does."""
    return len(folded) <= _LONGEST_FOLLOW_UP[not folded.isascii()] and holds(FOLLOW_UP, folded)


def after_acknowledging(folded: str) -> str | None:
    """What is left of an answer without its words of acknowledgement, or None if it does not open with any."""
    pattern = compiled("|".join(ACKNOWLEDGING))
    return pattern.sub(" ", folded) if pattern.match(folded) else None
