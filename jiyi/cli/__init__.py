"""The `jiyi` command. Each command imports what it needs when it runs, so that none waits for another's libraries."""

from jiyi.cli.app import main

__all__ = ["main"]
