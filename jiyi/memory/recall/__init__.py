"""Finding the messages and facts that bear on a query."""

from jiyi.memory.recall.search import Recall

__all__ = ["Recall"]
