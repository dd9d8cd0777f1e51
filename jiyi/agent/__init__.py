"""The agent: a model and tools around a memory."""

from jiyi.agent.adapters import MemoryChatHistory, MemoryRetriever

__all__ = ["MemoryChatHistory", "MemoryRetriever"]
