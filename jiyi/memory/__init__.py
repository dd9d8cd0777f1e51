"""What is remembered about each user, and which part of it goes into a prompt."""

from jiyi.memory.context import Context
from jiyi.memory.memory import Memory
from jiyi.memory.space import SpaceMemory
from jiyi.memory.user import UserMemory
from jiyi.memory.user_turn import UserTurn

__all__ = ["Context", "Memory", "SpaceMemory", "UserMemory", "UserTurn"]
