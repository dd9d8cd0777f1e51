"""Ranking one user's messages against a query, by their words, meaning, dates and place in the conversation."""

from jiyi.memory.ranking.analysis import ANALYSIS_VERSION, analyse
from jiyi.memory.ranking.index import Index, Ranked
from jiyi.memory.ranking.query import Query

__all__ = ["ANALYSIS_VERSION", "Index", "Query", "Ranked", "analyse"]
