"""The OpenAI-compatible endpoint: a proxy that changes `messages`, and leaves all else as it is."""
