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
_MEANING_WEIGHT = 5.0
_EARLIER_WEIGHT = 0.3
_MOST_KEPT = 2
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|[_-]")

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
        self._holders: dict[str, dict[int, float]] = defaultdict(dict)
        for at, (tool, text) in enumerate(zip(tools, self._texts, strict=True)):
            arguments = convert_to_openai_tool(tool)["function"].get("parameters", {}).get("properties", {})
            for key, count in Counter(_keys(f"{_spaced(tool.name)} {text} {_spaced(' '.join(arguments))}")).items():
                self._holders[key][at] = 2 * count / (count + 1)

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
        for holders in filter(None, map(self._holders.get, dict.fromkeys(_keys(text)))):
            rarity = math.log((len(words) + 1) / (len(holders) + 0.5))
            words[list(holders)] += rarity * np.array(list(holders.values()))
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
        """A request is about a tool's subject more than it is like its description, so both are embedded."""
        subjects = [related_words(_spaced(name)) or text for name, text in zip(self.names, self._texts, strict=True)]
        both = np.array([direction(made) for made in embedder.embed([*self._texts, *subjects])])
        mean: NDArray[np.float32] = both.reshape(2, len(self.names), -1).mean(axis=0)
        return mean


def _spaced(name: str) -> str:
    return _HUMP.sub(" ", name)


def _keys(text: str) -> list[str]:
    return terms(text) + notions(text)
