"""A chat model made of rules, for when no real one is configured.

In `model`, LangChain's messages become a `prompt`, and `reply` decides what to do with it: call tools (`tool_calls`,
`remembering`), repeat the facts that were noted (`confirming`), or give `answers`, by `matching` a `question` to the
prompt's `evidence`.
"""

from jiyi.offline.model import OfflineModel

__all__ = ["OfflineModel"]
