"""Reading a request to forget. An erasure cannot be undone, so words that may mean something else are no request."""

from collections.abc import Iterator

from jiyi.language.forget_requests import subjects
from jiyi.language.forget_requests.chinese import CHINESE
from jiyi.language.forget_requests.disclosures import disclosures
from jiyi.language.forget_requests.english import ENGLISH
from jiyi.language.forget_requests.likes import LIKING, favourite_sort, of_sort
from jiyi.language.forget_requests.objects import Setting, requests_for
from jiyi.language.forget_requests.phrasing import Phrasing
from jiyi.language.forget_requests.request import ForgetRequest
from jiyi.language.forget_requests.topics import ways_to_tell
from jiyi.language.statements.chinese.words import H
from jiyi.language.statements.clauses import LONGEST_MESSAGE
from jiyi.language.statements.matching import before, compiled, groups, holds, plain, split, starts, whole
from jiyi.language.text import clean

__all__ = ["LIKING", "ForgetRequest", "disclosures", "favourite_sort", "of_sort", "read_forget_request", "ways_to_tell"]

_NOT_OWN = r"(?ms)```.*?(?:```|\Z)|^(?:>|#|//| {4}|\t)[^\n]*"
_QUOTATION = (
    r"“[^”]*”?|「[^」]*」?|『[^』]*』?|《[^》]*》|\"[^\"]*\"?|`[^`]*`|‘[^’']*[’']|(?<![a-z0-9])'(?:[^'\n]|'(?=[a-z]))+'"
)
_SENTENCE_END = r"[。！？!?；;\n]|\.(?!\w)"
_BREAK = (
    rf"{_SENTENCE_END}|[，：—…～~()（）\U0001f300-\U0001faff]|[,:](?!\d)| [-–] |(?<={H}) (?={H})|{ENGLISH.joint}"
    rf"|{CHINESE.joint}"
)
_LONGEST_CLAUSE = 200  # characters
_MOST_ITEMS = 8


def read_forget_request(text: str, previous: str = "") -> list[ForgetRequest]:
    """All that `text`, a user's message, asks to have forgotten. `previous` is the user's message before it."""
    if len(text) > LONGEST_MESSAGE:
        # Such a message is mostly pasted, so only an opening paragraph is the user's own.
        text = text[:LONGEST_MESSAGE].lstrip().rpartition("\n")[0].partition("\n")[0]
    text = clean(text)
    if not (holds(ENGLISH.trigger, text) or (not text.isascii() and holds(CHINESE.trigger, text))):
        return []
    text = compiled(r"[^\S\n]+").sub(" ", compiled(_NOT_OWN).sub("\n", text))
    # Quotations are blanked, place for place, so that no request is found in one and none is cut apart.
    view = compiled(_QUOTATION).sub(lambda quoted: "_" * len(quoted[0]), plain(text.replace("’", "'")))
    if holds(f"{ENGLISH.disowned}|{CHINESE.disowned}", view):
        return []
    return list(dict.fromkeys(_requests(text, view, previous)))


def _requests(text: str, view: str, previous: str) -> Iterator[ForgetRequest]:
    frame = holds(f"{ENGLISH.frame}|{CHINESE.frame}", view)
    spans = [(start := view.index(clause, near), start + len(clause)) for near, clause in split(_BREAK, view)]
    supposing, last_end = False, 0
    for index, (start, end) in enumerate(spans):
        if frame and frame.start() < end:
            return
        phrasing = CHINESE if holds(CHINESE.trigger, view[start:end]) or starts(H, view[start:end]) else ENGLISH
        supposing = supposing and not holds(_SENTENCE_END, view[last_end:start])
        found = []
        is_told = index and starts(phrasing.narrating, view[spans[index - 1][0] : end][: 2 * _LONGEST_CLAUSE])
        if not (supposing or is_told) and end - start <= _LONGEST_CLAUSE and holds(phrasing.trigger, view[start:end]):
            earlier = tuple(text[slice(*span)] for span in spans[max(index - 3, 0) : index])
            list_end = _list_end(phrasing, text, spans[index : index + _MOST_ITEMS])
            later = view[list_end : list_end + _LONGEST_CLAUSE]
            found = _clause(phrasing, text[start:list_end], earlier, later, previous)
            yield from found
        supposing = supposing or (not found and bool(holds(phrasing.supposing, view[start:end])))
        last_end = end


def _list_end(phrasing: Phrasing, text: str, spans: list[tuple[int, int]]) -> int:
    """Where the first clause ends, with the further things that it lists after commas."""
    end = spans[0][1]
    for start, next_end in spans[1:]:
        items = split(phrasing.separator, before(phrasing.closing, text[end:next_end]))
        if text[end:start].strip() not in (",", "，") or not items or not subjects.named(phrasing, items[0][1]):
            break
        end = next_end
    return end


def _clause(
    phrasing: Phrasing, clause: str, earlier: tuple[str, ...], later: str, previous: str
) -> list[ForgetRequest]:
    seen = clause.replace("’", "'")
    opening = starts(phrasing.opening, seen)
    start, end = opening.end() if opening else 0, len(before(phrasing.closing, seen))
    is_polite = bool(opening and (opening["asks"] or opening["question"]))
    if not is_polite and _is_question(phrasing, seen, later):
        return []
    is_asked = is_polite or bool(holds(phrasing.urging, seen) or (not earlier and starts(phrasing.ordering, seen)))
    for form in phrasing.forms:
        if form.needs_silence and (earlier or any(map(str.isalnum, later))):
            continue
        if (is_asked or not form.needs_asking) and (match := whole(form.pattern, seen[start:end])):
            target = "".join(groups(match, clause[start:end]).values())
            return requests_for(target, Setting(phrasing, form, seen[start:end], earlier, later, is_polite, previous))
    return []


def _is_question(phrasing: Phrasing, clause: str, later: str) -> bool:
    """With a question mark, "Forget my name?" asks whether the assistant did."""
    return (later.startswith(("?", "？")) or clause.endswith(("吗", "嗎"))) and not holds(phrasing.tag, clause)
