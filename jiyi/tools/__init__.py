"""What the agent can do: weather, time, currency and arithmetic."""

from jiyi.tools.builtin import builtin_tools

__all__ = ["builtin_tools"]
