"""Finding the messages and facts that bear on a query."""
