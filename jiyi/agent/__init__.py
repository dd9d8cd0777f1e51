"""The agent: a model and tools around a memory."""
