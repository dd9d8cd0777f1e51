"""What is remembered about each user, and which part of it goes into a prompt."""

from jiyi.memory.context import Context
from jiyi.memory.memory import Memory
from jiyi.memory.user import UserMemory

__all__ = ["Context", "Memory", "UserMemory"]
