"""Rules that find what is worth remembering in a user's message, with no model."""

from jiyi.language.statements.reader import as_statement, read_statements

__all__ = ["as_statement", "read_statements"]
