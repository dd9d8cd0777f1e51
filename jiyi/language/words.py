"""The terms by which a text is indexed and searched."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

import Stemmer

from jiyi import forks
from jiyi.language import stop_words
from jiyi.language.text import HAN, fold

_UNSPACED = HAN + "\u3040-\u30ff\uac00-\ud7af"  # Japanese and Korean are indexed like Chinese
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = forks.Lock()


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def terms(text: str) -> list[str]:
    """English stems, and Chinese characters and their pairs, less stop words. Punctuation only separates."""
    found: list[str] = []
    for run, word in _RUN.findall(fold(text)):
        if word and word not in stop_words.ENGLISH:
            found.append(_stem(word))
        found += (character for character in run if character not in stop_words.CHINESE)
        found += (a + b for a, b in pairwise(run) if a not in stop_words.CHINESE or b not in stop_words.CHINESE)
    return found


def clear_cache() -> None:
    """Let go of the words that have been seen."""
    _stem.cache_clear()
