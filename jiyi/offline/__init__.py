"""A chat model made of rules, for when no real one is configured."""

from jiyi.offline.model import OfflineModel

__all__ = ["OfflineModel"]
