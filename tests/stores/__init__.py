"""Running the same tests on either store: `pytest --store postgres`."""
