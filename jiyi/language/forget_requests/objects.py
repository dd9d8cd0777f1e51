"""Deciding whether the object of a verb such as "forget" or "delete" is something in memory, and what."""

from dataclasses import dataclass

from jiyi.language.forget_requests import subjects
from jiyi.language.forget_requests.phrasing import Form, Phrasing
from jiyi.language.forget_requests.request import ForgetRequest
from jiyi.language.statements import read_statements
from jiyi.language.statements.matching import groups, holds, split, starts, whole

_LONGEST_BARE_SUBJECT = 30  # characters, where nothing shows that the subject is the user's


@dataclass(frozen=True, slots=True)
class Setting:
    """What stands round an object."""

    phrasing: Phrasing
    form: Form
    clause: str
    earlier: tuple[str, ...]
    """The clauses before this one."""
    later: str
    """The rest of the message."""
    is_polite: bool
    previous: str
    """The user's message before this one."""


def requests_for(target: str, setting: Setting) -> list[ForgetRequest]:
    phrasing, verb = setting.phrasing, setting.form.verb
    inner = _without(phrasing.memory, target)
    of_memory = inner != target.strip() and not whole(phrasing.everything, target)
    target = inner if of_memory else target.strip()
    if holds(phrasing.passing, setting.clause) or starts(phrasing.passing, setting.later):
        return []
    regrets = any(holds(phrasing.regret, text) for text in (*setting.earlier, setting.later))
    turns_away = not (of_memory or regrets) and bool(holds(phrasing.pivot, setting.later))
    if whole(phrasing.pronoun, target):
        of_memory = of_memory or regrets or bool(holds(phrasing.of_record, target))
        return [] if turns_away else _pointed_at(setting, of_memory, bool(target))
    if whole(phrasing.last, target):
        return [] if turns_away and verb == "forget" else [ForgetRequest("last")]
    if whole(phrasing.all_of_it, target) and not of_memory and (turns_away or (verb != "forget" and setting.earlier)):
        return []
    if whole(f"{phrasing.everything}|{phrasing.all_of_it}", target):
        excepts = any(holds(phrasing.excepting, text) for text in (*setting.earlier[-1:], setting.later))
        return (
            []
            if excepts or (verb != "forget" and not of_memory and target in ("me", "我"))
            else [ForgetRequest("everything")]
        )
    if whole(phrasing.session, target):
        return [ForgetRequest("session")]
    if (of_memory or (verb == "forget" and not turns_away)) and (request := subjects.pointed(phrasing, target)):
        return [request]
    whole_target = target
    if told := whole(phrasing.told, target):
        target = "".join(groups(told, target).values())
        of_memory = of_memory or not (turns_away and verb == "forget" and not holds(phrasing.personal, target))
    found = _subjects(_without(phrasing.about, target), setting, of_memory, turns_away)
    return found or ([] if turns_away else _just_told(whole_target, setting))


def _just_told(target: str, setting: Setting) -> list[ForgetRequest]:
    """A bare "delete the city" means memory when the user has just told their city, and says no more."""
    phrasing = setting.phrasing
    is_person = setting.form.verb == "forget" and whole(phrasing.someone, target)
    if not (is_person or _says_no_more(setting)):
        return []
    wordings = (target, _without(phrasing.about, target))
    return [one for words in wordings if (one := subjects.just_told(phrasing, words, setting.previous))][:1]


def _pointed_at(setting: Setting, of_memory: bool, spoken: bool) -> list[ForgetRequest]:
    """A pronoun means what the message itself has just brought up, or else the message before."""
    phrasing, verb = setting.phrasing, setting.form.verb
    for clause in reversed(setting.earlier[-3:]):
        mention = holds(phrasing.mention, clause)
        subject = _without(phrasing.about, groups(mention, clause)["o"]) if mention else ""
        if not subject and not spoken and clause == setting.earlier[-1]:
            subject = _without(phrasing.about, clause)  # The object was put first.
        if request := subjects.stated(phrasing, clause) or (subjects.named(phrasing, subject) if subject else None):
            return [request] if verb != "delete" or of_memory or not holds(phrasing.task, clause) else []
        if whole(phrasing.last, clause):
            return [ForgetRequest("last")]
    is_bare = setting.is_polite and not setting.earlier
    is_idiom = any(whole(phrasing.idiom, clause) for clause in (setting.clause, *(() if spoken else setting.earlier)))
    is_idiom = is_idiom and not (setting.is_polite and spoken)
    if of_memory or (verb != "delete" and not is_idiom and (spoken or is_bare or verb == "forget")):
        return [ForgetRequest("last")]
    return [ForgetRequest("last")] if not is_idiom and _follows_disclosure(setting) else []


def _follows_disclosure(setting: Setting) -> bool:
    """A bare "delete that" means memory when the user has just said something about themselves."""
    if not _says_no_more(setting):
        return False
    return any(
        found.kind in ("identity", "safety", "person", "preference") for found in read_statements(setting.previous)
    )


def _says_no_more(setting: Setting) -> bool:
    """Whether nothing before the request brings in something else to delete from."""
    leading_up = f"(?:{setting.phrasing.opening})(?:{setting.phrasing.denial})?"
    return all(whole(leading_up, clause.replace("’", "'")) for clause in setting.earlier)


def _subjects(target: str, setting: Setting, of_memory: bool, turns_away: bool) -> list[ForgetRequest]:
    phrasing = setting.phrasing
    items = [_without(phrasing.about, item) for _, item in split(phrasing.separator, target)]
    is_list = len(items) > 1 and any(subjects.named(phrasing, item) for item in items)
    is_list = is_list or (len(items) > 1 and all(starts(phrasing.personal, item) for item in items))
    is_mine = bool(holds(phrasing.personal, target))
    if (
        setting.form.verb != "forget"
        and not of_memory
        and (not is_mine or (holds(phrasing.elsewhere, target) and not subjects.stated(phrasing, target)))
    ):
        return []
    found, owner = [], ""
    for item in items if is_list else [target]:
        # In "my daughter's name and age", the age is hers too.
        shared = subjects.named(phrasing, owner + item) if owner and not holds(phrasing.personal, item) else None
        if whose := starts(phrasing.owner, item):
            owner = item[: whose.end()] if whose.end() < len(item) else ""
        request = shared or (subjects.named(phrasing, item) if is_mine or of_memory or not turns_away else None)
        if request := request or _unnamed(item, setting, of_memory, turns_away):
            found.append(request)
    return found


def _unnamed(subject: str, setting: Setting, of_memory: bool, turns_away: bool) -> ForgetRequest | None:
    phrasing = setting.phrasing
    if request := subjects.stated(phrasing, subject):
        return request
    if not of_memory:
        is_mine = holds(phrasing.personal, subject)
        is_rule = holds(phrasing.rule, subject) and (request := subjects.described(phrasing, subject)) and request.keys
        if (
            setting.form.verb == "delete"
            or (setting.form.verb == "keep" and not is_mine)
            or turns_away
            or holds(phrasing.not_subject, subject)
        ):
            return None
        # Amid much else, "Forget stocks" is a turn of phrase.
        is_alone = max(len(subject), len(setting.later), len("".join(setting.earlier))) <= _LONGEST_BARE_SUBJECT
        if not is_rule and (holds(phrasing.task, subject) or not (is_mine or is_alone)):
            return None
    return subjects.described(phrasing, subject)


def _without(pattern: str, text: str) -> str:
    pieces = [piece for _, piece in split(pattern, text)]
    return (" " if text.isascii() else "").join(pieces)
