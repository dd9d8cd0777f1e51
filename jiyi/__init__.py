"""A LangChain chat agent that remembers people, in Chinese and English."""
