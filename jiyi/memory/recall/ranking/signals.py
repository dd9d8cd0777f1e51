"""The two stages of ranking: a cheap score picks a shortlist, and each row of that gets its signals."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from jiyi.memory.recall.embeddings import Embedding
from jiyi.memory.recall.ranking.matching import DateMatch, Query, WordMatch
from jiyi.memory.recall.ranking.rows import TRAITS, Flags, Floats, Ints, Rows
from jiyi.memory.recall.ranking.vectors import MeaningMatch, Vectors

# The first stage: a cheap score for every row picks the few that are looked at closely.

SHORTLIST = 128

# These need only keep the right rows on the list, so they are round numbers and are not fitted.
_WORDS, _PREVIOUS_WORDS, _CONVERSATION_WORDS, _MEANING = 3.0, 1.0, 1.5, 0.8
_NEAR_DATE, _NAMING_DATE, _SPEAKER, _OTHER_ROLE, _SELF, _TASTE = 2.5, 1.0, 1.5, -1.5, 0.5, 1.0
_STAND_IN = 3.0  # the standard score of meaning that the best match of words is taken to have
_ALWAYS = 1000.0


@dataclass(frozen=True, slots=True)
class Shortlist:
    """The chosen rows, best first, with their first scores, and the matches that chose them."""

    rows: Ints
    scores: Floats
    words: WordMatch
    word_shares: Floats
    """Every row's BM25 as a share of the best."""
    dates: DateMatch
    meaning: MeaningMatch | None
    likeness: Floats
    """The chosen rows' standard scores of meaning; zeros without vectors."""
    passage_likeness: Floats
    passages: Ints
    """The same for each one's best passage, and that passage's number; -1 if there is none."""


def shortlist(
    rows: Rows, vectors: Vectors | None, query: Query, embedding: Embedding | None, size: int, hidden: Flags | None
) -> Shortlist:
    words, dates = WordMatch(rows, query, hidden), DateMatch(rows, query)
    shares = words.scores / max(float(words.scores.max()), 1e-6)
    scores = _without_meaning(rows, query, words, shares, dates)
    meaning = MeaningMatch(vectors, embedding, _STAND_IN * shares) if vectors and embedding else None
    if meaning:
        scores += _MEANING * meaning.rough
    favour = np.zeros(len(rows), np.float32)
    exact = np.array(list(words.exact), np.intp)
    held = np.array(list(words.exact.values()))
    favour[exact[np.lexsort((exact, scores[exact], held))[-size // 4 :]]] = _ALWAYS
    if hidden is not None:
        favour[hidden] = -np.inf
    # Signs are a noisy guide to meaning, and the more rows there are, the more get ahead by chance.
    chosen = _best(scores + favour, 2 * size + len(rows) // 100 if meaning else size)
    chosen = chosen[np.isfinite(favour[chosen])]
    scores, likeness = scores[chosen], np.zeros(len(chosen), np.float32)
    best, passages = likeness, np.full(len(chosen), -1)
    if meaning:
        likeness = meaning.exact(chosen)
        best, passages = meaning.best_passages(chosen, likeness)
        scores += _MEANING * (best - meaning.rough[chosen])
    kept = np.lexsort((-chosen, -scores - favour[chosen]))[:size]
    kept = kept[np.argsort(-scores[kept], kind="stable")]
    return Shortlist(
        chosen[kept], scores[kept], words, shares, dates, meaning, likeness[kept], best[kept], passages[kept]
    )


def _without_meaning(rows: Rows, query: Query, words: WordMatch, shares: Floats, dates: DateMatch) -> Floats:
    conversation, traits = rows.conversation.values, rows.traits.values
    best = np.zeros(rows.conversations, np.float32)
    np.maximum.at(best, conversation, shares)
    scores: Floats = _WORDS * shares + _PREVIOUS_WORDS * shares[rows.previous.values]
    scores += (_CONVERSATION_WORDS * best)[conversation]
    scores += np.float32(_SELF) * (traits[:, TRAITS.index("self")] > 0)
    if query.periods:
        scores += _NEAR_DATE * dates.near + _NAMING_DATE * dates.naming
    for speaker in words.speakers:
        scores += np.float32(_SPEAKER) * (rows.speaker.values == speaker)
    if not query.asks["reply"]:
        scores += np.float32(_OTHER_ROLE) * rows.assistant.values
    if query.asks["advice"] or query.asks["taste"]:
        scores += np.float32(_TASTE) * (traits[:, TRAITS.index("taste")] > 0)
    return scores


def _best(scores: Floats, count: int) -> Ints:
    """The rows of the `count` highest scores, in no order. Of rows that tie for the last place, the latest."""
    if len(scores) <= count:
        return np.arange(len(scores))
    least = np.partition(scores, -count)[-count]
    above = np.flatnonzero(scores > least)
    return np.concatenate((above, np.flatnonzero(scores == least)[len(above) - count :]))


# The second stage: what can be said for each row of the shortlist.
# A signal is named `group.name`, and explanations add up each group. No signal knows one history from another.

Mode = Literal["keywords", "vectors"]
"""What there is to rank by. Each has weights of its own."""

Values = dict[str, NDArray[Any]]

_LEADERS = 8  # the first stage's best rows, to which the others are compared
_LEADERS_SHARPNESS = 0.7
_PRIOR_ROWS = 4  # imagined rows about nothing, so that a few rows make no subject
_LONGEST = 300  # terms; a longer message is held back no further
_ASKS_FOR = {"time": "when", "duration": "when", "amount": "amount", "event": "past"}
_FEWEST_ROWS, _MOST_ROWS = 32, 4000  # the weights were fitted on few histories outside this range
_COMMON = 0.7  # how much of a row's likeness to all the others is taken from its likeness to the query
_LEAST_SPREAD = 0.07  # of cosines; where no row is near the query, their noise must not be magnified
_FAR = 1e7


@dataclass(slots=True)
class Signals:
    """`values` rank rows against each other, with weights that depend on `context`. `absolutes` give relevance."""

    mode: Mode
    values: Values
    context: dict[str, float]
    absolutes: Values
    overall: dict[str, float]
    """Like `absolutes`, but the same for every row."""
    places: Floats
    """Where each row stands in its conversation. Rows of different conversations are very far apart."""
    alike: Floats | None = None
    """How alike each two rows are, apart from what the whole shortlist has in common."""


def signals(rows: Rows, query: Query, found: Shortlist) -> Signals:
    previous, following = rows.previous.values, rows.next.values
    before, after = previous[found.rows], following[found.rows]
    window = np.array((previous[before], before, found.rows, after, following[after]))
    real = np.array((window[0] != before, before != found.rows, before >= 0, after != found.rows, window[4] != after))
    asked = real[1] & (rows.traits.values[before, TRAITS.index("question")] > 0)
    context = {f"asks.{name}": float(value) for name, value in query.asks.items()}
    context |= {"terms": float(np.log1p(found.words.term_count)), "dated": float(bool(query.periods))}
    mode: Mode = "vectors" if found.meaning else "keywords"
    places = rows.conversation.values[found.rows] * _FAR + rows.position.values[found.rows]
    size = float(np.log(min(max(len(rows), _FEWEST_ROWS), _MOST_ROWS)))
    result = Signals(mode, {}, context, {}, {"size": size}, places)
    _words(result, found, window, real, asked)
    _message(result, rows, query, found)
    _dates(result, found)
    result.values["conversation.best"] = _best_in_conversation(rows, found.rows, found.scores - found.scores[-1])
    result.values["neighbours.asked"] = asked
    if found.meaning:
        _meaning(result, rows, found, found.meaning)
        result.values["neighbours.meaning_before"] = likeness = found.meaning.exact(before) * real[1]
        result.values["neighbours.meaning_of_question"] = likeness * asked
    return result


def _words(result: Signals, found: Shortlist, window: Ints, real: NDArray[np.bool_], asked: NDArray[np.bool_]) -> None:
    words, values = found.words, result.values
    weights = words.rarity / words.found
    held = words.held(window)
    own, shares = held[2], found.word_shares[window] * real
    counts, conversation_scores = words.in_conversations(found.rows)
    values["words.share"] = shares[2]
    values["words.weight"] = np.log1p(words.scores[found.rows] / 4)
    values["words.coverage"] = coverage = own @ words.rarity / words.asked
    values["words.rarest"] = (own * words.rarity).max(axis=1, initial=0) / 8
    values["words.kin"] = (kin := words.kin(found.rows)) / max(float(kin.max()), 4)
    values["words.alone_in_conversation"] = (own / np.maximum(counts, 1)) @ weights
    values["neighbours.words_two_before"] = shares[0]
    values["neighbours.words_before"] = shares[1]
    values["neighbours.words_of_question"] = shares[1] * asked
    values["neighbours.words_added"] = (held[1] & ~own) @ weights
    values["neighbours.words_around"] = held.any(axis=0) @ weights
    values["conversation.words"] = conversation_scores / max(float(conversation_scores.max()), 1e-6)
    result.context["coverage"] = float(coverage.max())
    result.context["found"] = words.found / words.asked
    spread = max(float(found.word_shares.std()), 0.02)
    values["words.standing_out"] = shares[2] / (spread + 0.02) / 5
    result.context["standing_out"] = float(np.log1p(1 / spread) * shares.any())
    result.absolutes["coverage"] = coverage
    result.absolutes["words"] = values["words.weight"]
    result.absolutes["words_around"] = values["neighbours.words_around"] * result.context["found"]
    result.absolutes["conversation"] = (counts > 0) @ weights * result.context["found"]
    result.overall["found"] = result.context["found"]
    # An unknown name tells little if the other words are unknown too: the query may be in another language.
    result.overall["strangers"] = words.strangers * result.context["found"]
    result.overall["best_coverage"] = result.context["coverage"]
    result.overall["best_words"] = float(values["words.weight"].max())
    result.overall["terms"] = result.context["terms"]
    result.overall["speaker"] = float(bool(words.speakers))


def _message(result: Signals, rows: Rows, query: Query, found: Shortlist) -> None:
    values, chosen, speakers = result.values, found.rows, found.words.speakers
    assistant, speaker = rows.assistant.values[chosen], rows.speaker.values[chosen]
    none = np.zeros(len(chosen), np.bool_)
    values["speaker.named"] = (speaker[:, None] == speakers).any(axis=1) if speakers else none
    values["speaker.named_first"] = speaker == speakers[0] if speakers else none
    values["speaker.assistant"] = none if query.asks["reply"] else assistant
    values["speaker.assistant_asked_for"] = assistant if query.asks["reply"] else none
    traits = dict(zip(TRAITS, np.log1p(rows.traits.values[chosen].T, dtype=np.float32), strict=True))
    values |= {f"wording.{name}": counts for name, counts in traits.items() if name not in ("plan", "reason")}
    values |= {f"answers.{name}": traits[name] > 0 if query.asks[ask] else none for name, ask in _ASKS_FOR.items()}
    values["answers.taste"] = traits["taste"] > 0 if query.asks["advice"] or query.asks["taste"] else none
    values["wording.length"] = np.log(np.minimum(rows.length.values[chosen], _LONGEST))
    values["conversation.opening"] = 1 / (1 + rows.position.values[chosen])
    seconds = rows.seconds.values[chosen]
    values["recency.rank"] = np.sort(seconds).searchsorted(seconds) / len(chosen)
    result.absolutes["taste"] = values["answers.taste"]
    result.absolutes["assistant"] = values["speaker.assistant"]
    result.absolutes["asking"] = traits["request"] + traits["question"]


def _dates(result: Signals, found: Shortlist) -> None:
    dates, values = found.dates, result.values
    values["date.within"] = dates.within[found.rows]
    values["date.near"] = dates.near[found.rows]
    values["date.near_narrow"] = values["date.near"] * dates.narrowness
    values["date.naming"] = dates.naming[found.rows] * (0.5 + dates.narrowness)
    result.absolutes["date"] = np.maximum(values["date.within"], dates.naming[found.rows])


def _meaning(result: Signals, rows: Rows, found: Shortlist, meaning: MeaningMatch) -> None:
    values, mean = result.values, meaning.vectors.mean
    directions = meaning.vectors.wholes.directions(found.rows)
    values["meaning.whole"] = found.likeness
    values["meaning.passage"] = found.passage_likeness
    # A message that is like all the others is like any query too.
    values["meaning.commonplace"] = directions @ mean
    own = _from(mean, directions)
    values["related.meaning"] = (own @ own[:_LEADERS].T * _pull_of_leaders(found.scores)).sum(axis=1)
    # The shortlist is about one subject. What is left without that tells its rows apart.
    subject = directions.sum(axis=0) / (len(directions) + _PRIOR_ROWS)
    own = _from(subject, directions)
    distinctive = own @ (meaning.direction - subject)
    values["meaning.distinctive"] = distinctive / max(float(distinctive.std()), _LEAST_SPREAD)
    result.alike = alike = own @ own.T
    # What is said again and again in nearly the same way is mostly routine.
    values["meaning.repeated"] = np.where(np.eye(len(own), dtype=np.bool_), 0, alike).max(axis=1)
    values["conversation.meaning"] = _best_in_conversation(rows, found.rows, found.likeness)
    result.context["likeness"] = float(found.likeness.max())
    result.context["agreement"] = float(found.likeness[np.argsort(-values["words.share"])[:5]].mean())
    result.absolutes["cosine"] = cosines = meaning.cosines(found.passage_likeness)
    result.overall["best_cosine"] = float(cosines.max())
    result.overall["best_uncommon"] = float((cosines - _COMMON * values["meaning.commonplace"]).max())
    result.overall["usual_cosine"] = meaning.usual
    result.overall["agreement"] = result.context["agreement"]
    result.absolutes["commonplace"] = values["meaning.commonplace"]


def _from(centre: Floats, directions: Floats) -> Floats:
    """The directions as seen from a centre. One that lies close to it has none to speak of, and stays short."""
    moved: Floats = directions - centre
    moved /= np.sqrt(np.einsum("ij,ij->i", moved, moved) + 0.05)[:, None]
    return moved


def _pull_of_leaders(scores: Floats) -> Floats:
    """How much each leader counts for each row: more the better it scored, and nothing for itself."""
    shares = np.exp(_LEADERS_SHARPNESS * (scores[:_LEADERS] - scores[0]))
    pull: Floats = (1 - np.eye(len(scores), len(shares), dtype=np.float32)) * (shares / shares.sum())
    return pull


def _best_in_conversation(rows: Rows, chosen: Ints, scores: Floats) -> Floats:
    conversation = rows.conversation.values[chosen]
    best = np.full(rows.conversations, -np.inf, np.float32)
    np.maximum.at(best, conversation, scores)
    return best.take(conversation)
