"""Rules that find what is worth remembering in a user's message, with no model.

A statement's key names its slot: a new value under a key replaces the old one and touches nothing else.

| Kind        | Keys                                                                                   |
|-------------|----------------------------------------------------------------------------------------|
| identity    | name, surname, city, hometown, age, birthday, job, employer, school, studies, speaks:X |
|             | address, phone, email                                                                  |
| preference  | preference:THING, favourite:TOPIC, diet, diet:RULE, habit:X, tool:X, taken:X           |
| safety      | allergy:THING, condition:X, medicine:X                                                 |
| person      | person:RELATION, and person:RELATION:KEY for any key above                             |
| instruction | instruction:TOPIC, or instruction:WORDS where the topic is not a known one             |
| project     | project:NAME, project:NAME:deadline, project:NAME:uses:X                               |
| decision    | decision:TOPIC, or decision:CHOICE where no topic is named                             |
| note        | note:SLOT ("order number"), or note:WORDS                                              |
"""

import re
from dataclasses import replace

from jiyi.memory.facts.english.words import RELATION
from jiyi.memory.facts.reader import grammar_of, meant_sentences, read
from jiyi.memory.facts.wording import Finding, instruction, key_words, note, topic_of
from jiyi.records import Statement
from jiyi.text import clean, fold
from jiyi.text.grammar import Grammar, after, groups, holds, plain, starts, whole
from jiyi.text.own_words import LONGEST_MESSAGE, SET_ASIDE, speaks_of_a_text, split_words

# A quick test that spares most messages the rules, and the time that it takes to compile them.
# Every way to state a fact holds one of these words, so a new rule may need a new word here.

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


# Reading "sorry, I meant Cork" against the message that it corrects.

_LONGEST_CORRECTION = 120  # characters


def corrected(text: str, previous: str) -> list[Statement]:
    """What `previous` states once the correction in `text` is put into it. Empty if `text` is no correction."""
    if not previous or len(text) > _LONGEST_CORRECTION:
        return []
    if not holds(grammar_of(text).slip, text):
        return []
    text = " ".join(meant_sentences(text)).rstrip("。.!！")
    grammar = grammar_of(text)
    match = whole(grammar.correction, text)
    if not match or SET_ASIDE in text:
        return []
    parts = groups(match, text)
    previous = split_words(previous).own
    said = read(previous)
    wrong = _mistake(grammar, said, parts["v"], parts["old"] or parts["old_after"])
    if not wrong:
        return []
    known = [finding.statement for finding in said]
    reread = read(previous.replace(wrong.thing, parts["v"]))
    right = [replace(finding.statement, guessed=False) for finding in reread if finding.statement not in known]
    if right and all(statement.key != wrong.statement.key for statement in right):
        return [replace(wrong.statement, retracts=True), *right]
    return right


def _mistake(grammar: Grammar, said: list[Finding], new: str, old: str) -> Finding | None:
    """The finding that `new` replaces. Among several, None unless something points to one."""
    said = [finding for finding in said if finding.thing and not finding.statement.retracts]
    said = [finding for finding in said if finding.thing[0].isdigit() == new[0].isdigit()]
    if old:
        said = [finding for finding in said if fold(finding.thing) == fold(old)]
    if len(said) > 1:
        cities = [finding for finding in said if finding.statement.key == "city"]
        alike = [finding for finding in said if _alike(fold(finding.thing), fold(new))]
        said = cities if whole(grammar.known_place, new) else alike
    return said[0] if len(said) == 1 else None


def _alike(old: str, new: str) -> bool:
    """Whether one could be a slip for the other."""
    return 2 * len(set(old) & set(new)) >= len(set(old)) and (old[0] == new[0] or old[-1] == new[-1])


# Rules that find what is worth remembering in a user's message, with no model.

__all__ = ["as_statement", "read_statements"]

_OPENING = 20  # characters


def read_statements(text: str, previous: str = "") -> list[Statement]:
    """What the sender's own words say that is worth remembering, in order. `previous` is their message before."""
    text = split_words(text).own
    found = [finding.statement for finding in read(text)] if may_state_fact(text) else []
    if any(one.guessed for one in found) and holds(grammar_of(text).slip, text[:_OPENING]):
        # "Sorry, I'm Dina" is no guess straight after "I'm Dana".
        mended = {finding.statement.key for finding in read(split_words(previous).own)}
        found = [replace(one, guessed=one.guessed and one.key not in mended) for one in found]
    found = [replace(one, guessed=True) if _may_be_quoted(one, text) else one for one in found]
    city = next((one for one in found if one.key == "city" and not one.guessed), None)
    if city and all(one.key != "address" for one in found) and holds(grammar_of(text).moved, text):
        found.append(replace(city, key="address", value="", retracts=True))
    return found or corrected(text, previous)


def _may_be_quoted(statement: Statement, text: str) -> bool:
    """As in "My son wrote this. My name is Tim." Such a name or city replaces none."""
    return statement.key in ("name", "city") and speaks_of_a_text(text[: max(text.find(str(statement.value)), 0)])


def as_statement(text: str) -> Statement:
    """`text` as one statement: in the slot that the rules give it, or else as a note. It may lack a subject."""
    words = clean(text).strip().rstrip("。.!！")
    grammar = grammar_of(words)
    if len(words) > LONGEST_MESSAGE:
        key = key_words(grammar, words)
        return Statement("note", f"note:{key}", key, text)
    own = split_words(words).own
    found = [finding.statement for finding in read(own, about_user=True) if not finding.statement.retracts]
    if len(found) == 1:
        return replace(found[0], text=text, guessed=False)
    # Text that holds several facts fills no one's slot, but an allergy in it must still reach every prompt.
    kept = note(grammar, after(grammar.note_subject, words)).statement
    if any(statement.kind == "safety" for statement in found):
        kept = replace(kept, kind="safety")
    elif not found and starts(grammar.directive, words) and topic_of(grammar, words):
        kept = instruction(grammar, words).statement
    return replace(kept, text=text)
