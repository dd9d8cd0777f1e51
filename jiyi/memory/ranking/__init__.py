"""Ranking one user's messages against a query, by their words, meaning, dates and place in the conversation."""
