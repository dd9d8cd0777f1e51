"""What the agent can do: four built-in tools, other people's, and the guard that they all run under."""

from jiyi.tools.builtin import builtin_tools
from jiyi.tools.loading import configured_tools

__all__ = ["builtin_tools", "configured_tools"]
