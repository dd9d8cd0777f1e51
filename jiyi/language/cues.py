"""Words that show what a sentence is for, per language. The patterns apply to folded text."""

import re

_QUESTION = {
    "zh": r"[吗呢么]\W*$|什么|哪[里儿个些天年]?(?!怕)|怎么|如何|多少|是不是|有没有|是谁",
    "en": r"^(?:what|who|where|when|why|how|which|is|are|do|does|did|can|could|would|will|should)\b",
}
_OPEN_ITEM = {
    "zh": r"待办|还没|还要|还需|需要|打算|计划|准备|提醒|记得|别忘|截止|下周|下个月|明天|后天|回头|稍后|等我",
    "en": r"\b(?:to-?do|still|need to|have to|must|plan(?:ning)? to|going to|remind|deadline|due|tomorrow|later"
    r"|next (?:week|month)|waiting|pending|not yet)\b",
}
_FOR_TODAY = {
    "zh": r"今天|今晚|今早|暂时|临时|待会|等会|一会儿|这会儿",
    "en": r"\b(?:today|tonight|this (?:morning|afternoon|evening)|for now|for the moment|temporar(?:y|ily))\b",
}
_FOR_GOOD = r"今天起|今天开始|生日|纪念|from today|as of today|starting today|birthday|anniversary"

FOR_TODAY = re.compile(rf"(?s)\A(?!.*(?:{_FOR_GOOD})).*?(?:{'|'.join(_FOR_TODAY.values())})")
QUESTION = re.compile("|".join([r"\?\W*$", *_QUESTION.values()]))
OPEN_ITEM = re.compile("|".join(_OPEN_ITEM.values()))
