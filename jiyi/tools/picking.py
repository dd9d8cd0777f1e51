"""Choosing the few tools that suit a request, with no model call."""

import logging
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Protocol

import numpy as np
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from numpy.typing import NDArray

from jiyi.language.glossary import notions, related_words
from jiyi.language.tokens import cut
from jiyi.language.words import terms
from jiyi.memory.embeddings import Embedding
from jiyi.memory.ranking.vectors import direction

log = logging.getLogger("jiyi")

MOST_UNPICKED = 8
SHOWN = 5

_QUERY_TOKENS = 400
_DESCRIPTION_CHARACTERS = 1000
_STRONG_MATCH = 6.0  # the keyword score of about two rare words
_CHARACTER_WEIGHT = 0.5  # a Chinese character alone is part of many unrelated words
_RELATED_WEIGHT = 0.4
_LENGTH_PENALTY = 0.75  # BM25's b
_MEANING_WEIGHT = 3.0
_EARLIER_WEIGHT = 0.3
_MOST_KEPT = 2
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|[_-]")
_SENTENCE_END = re.compile(r"。|\.\s|\n\s*\n")

Scores = NDArray[np.float64]


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> list[Embedding]: ...

    def embed_query(self, text: str) -> Embedding: ...


class Picker:
    def __init__(self, tools: Sequence[BaseTool], embedder: Callable[[], Embedder | None] = lambda: None) -> None:
        """`embedder` gives None while there is none, and then keywords decide alone."""
        self.names = [tool.name for tool in tools]
        self._embedder = embedder
        self._texts = [f"{_spaced(tool.name)}: {tool.description[:_DESCRIPTION_CHARACTERS]}" for tool in tools]
        self._directions: NDArray[np.float32] | None = None
        self._holders = _index(tools, self._texts)

    def pick(self, request: str, earlier: str = "", used: Collection[str] = ()) -> list[str]:
        """The best first. A follow-up says little, so the `earlier` request counts too, and the tools that it `used`
        keep a place. So does a tool that the request names."""
        request = cut(request, _QUERY_TOKENS)
        scores = self._scores(request)
        if earlier:
            scores += _EARLIER_WEIGHT * self._scores(cut(earlier, _QUERY_TOKENS))
        ranked = [self.names[at] for at in np.argsort(-scores, kind="stable")]
        words = set(re.findall(r"[A-Za-z0-9_-]+", request))
        named = [name for name in ranked if name in words and (_HUMP.search(name) or name == request)]
        kept = [name for name in ranked if name in used][:_MOST_KEPT]
        return list(dict.fromkeys([*named, *ranked[: SHOWN - _MOST_KEPT], *kept, *ranked]))[:SHOWN]

    def _scores(self, text: str) -> Scores:
        words = np.zeros(len(self.names))
        for key in dict.fromkeys(_keys(text)):
            if holders := self._holders.get(key):
                rarity = math.log((len(words) + 1) / (len(holders) + 0.5))
                weight = _CHARACTER_WEIGHT if len(key) == 1 else 1
                words[list(holders)] += weight * rarity * np.array(list(holders.values()))
        scores: Scores = words / max(words.max(), _STRONG_MATCH)
        try:
            if embedder := self._embedder():
                if self._directions is None:
                    self._directions = self._embedded(embedder)
                scores += _MEANING_WEIGHT * (self._directions @ direction(embedder.embed_query(text)))
        except Exception as error:  # An embedder may be anyone's, and remote.
            log.debug("Tools were picked by keywords alone: %s", type(error).__name__)
        return scores

    def _embedded(self, embedder: Embedder) -> NDArray[np.float32]:
        """A request is about a tool's subject more than it is like its description, so both are embedded.

        What all the tools have in common is taken out, so that small differences between them still count."""
        subjects = [related_words(_spaced(name)) or text for name, text in zip(self.names, self._texts, strict=True)]
        both = np.array([direction(made) for made in embedder.embed([*self._texts, *subjects])])
        own = both.reshape(2, len(self.names), -1).mean(axis=0) - both.mean(axis=0)
        directions: NDArray[np.float32] = own / np.maximum(np.linalg.norm(own, axis=1, keepdims=True), 1e-3)
        return directions


def _index(tools: Sequence[BaseTool], texts: Sequence[str]) -> dict[str, dict[int, float]]:
    """For each key, how strongly each tool holds it."""
    counted = []
    for tool, text in zip(tools, texts, strict=True):
        arguments = convert_to_openai_tool(tool)["function"].get("parameters", {}).get("properties", {})
        counted.append(Counter(_keys(f"{_spaced(tool.name)} {text} {_spaced(' '.join(arguments))}")))
    usual = max(sum(map(len, counted)), 1) / max(len(counted), 1)
    holders: dict[str, dict[int, float]] = defaultdict(dict)
    for at, (counts, text) in enumerate(zip(counted, texts, strict=True)):
        # A Chinese word that the glossary lacks often shares a character with one that it has. Only the first
        # sentence is widened so: it gives the tool's purpose, and the rest its details.
        for key, count in Counter(terms(related_words(_SENTENCE_END.split(text)[0]))).items():
            holders[key][at] = _RELATED_WEIGHT * 2 * count / (count + 1)
        length = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * len(counts) / usual
        for key, count in counts.items():
            holders[key][at] = max(holders[key].get(at, 0), 2 * count / (count + length))
    return holders


def _spaced(name: str) -> str:
    return _HUMP.sub(" ", name)


def _keys(text: str) -> list[str]:
    return terms(text) + notions(text)
