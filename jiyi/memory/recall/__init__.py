"""Finding the messages and facts that bear on a query."""

from jiyi.memory.recall.search import Explanation, Recall

__all__ = ["Explanation", "Recall"]
