"""A quick test that spares most messages the rules, and the time that it takes to compile them.

Every way to state a fact holds one of these words, so a new rule may need a new word here.
"""

import re

from jiyi.memory.facts.english.words import RELATION
from jiyi.text import plain

_ALONE = """attend choosing picking ended
    employer book reference later
    user home city name call called named live lived living reside based located settled moved
    relocated allergic allergy allergie give intolerant intolerance speak prefer avoid mind use vegetarian vegan
    pescatarian pescetarian keto paleo halal kosher diet every decided agreed opted chose chosen picked going stick
    decision team due deadline done finished complete completed ready deployed shipped merged launched released
    submitted approved blocked delayed postponed canceled cancelled paused fixed hold review progress testing beta
    production waiting project remember note forget always never ever forward future henceforth time
    answer response replie explanation reply whenever address refer pushed"""
_AFTER_SUBJECT = """am m im my our by left from grew born have ve ive ha got own adopted suffer diagnosed take turned
    work working started quit teach teache study studie love enjoy adore hate dislike detest loathe despise stand bear
    gone rather studied graduated
    care eat drink smoke eating drinking play code program free re she he go like now"""
_ENGLISH_WORDS = frozenset(word + ending for word in _ALONE.split() for ending in ("", "s"))
_ENGLISH_VERBS = frozenset(word + ending for word in _AFTER_SUBJECT.split() for ending in ("", "s"))
_ENGLISH_SUBJECTS = frozenset(["i", "im", "ive", "we", "my", "our", *re.findall("[a-z]{3,}", RELATION)])
_ENGLISH_PHRASE = re.compile(r"\b(?:(?:now|here) on|we are|we(?: wi|['’])ll (?:use|be using)|(?:went|go) with|it when)")
_CHINESE = re.compile(
    "[叫喊姓名住居搬岁敏病症癌炎孕养喜爱厌戒吃喝抽烟酒记忘牢选定用每]|称呼|本人|在下|坐标|常驻|生[活日]|老家|[家故]乡"
    "|来自|出生"
    "|(?:[我俺他她妈爸哥姐弟妹娃子儿婆公友事太夫母亲奶爷]|用户).{0,12}[是在有做当搞干会上读念负把]|现在在|今年|年龄|血"
    "|工作|跳槽|职|行|专业"
    "|母语|学|年级"
    "|一半|口味|忌口|同意|受不了|反感|偏好|迷上|兴趣|不碰|[以今往之]后|接下来|从[现今此]|总是|始终|一律|永远|一直"
    "|所有|不要"
    "|别|回[答复]|答[复案]"
    "|输出|解释|说话|代码|备忘|地址|手机|电话|邮箱|截止|到期|要交|交[付给]|上线|deadline|ddl|[完好]了|完成|搞定"
    "|发[布给]|提交|部署|合并"
    "|通过|暂停|延期|推迟|取消|验收|修复|[跑调]通|出来|已|正在|还[在没差剩]|进[入行]|卡在|[做写]到|哮喘|癫痫|痛风"
    "|甲[亢减]|乙肝|结石|色[盲弱]"
    "|不耐|头痛|溃疡|房颤|胰岛素"
)
_WORD = re.compile("[a-z]+")


def may_state_fact(text: str) -> bool:
    lowered = text.lower()
    words = set(_WORD.findall(lowered))
    if words & _ENGLISH_WORDS or (words & _ENGLISH_SUBJECTS and words & _ENGLISH_VERBS):
        return True
    if words and _ENGLISH_PHRASE.search(lowered):
        return True
    return not text.isascii() and bool(_CHINESE.search(plain(lowered)))
