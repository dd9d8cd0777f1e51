"""chat_history.json and user_profile.json: the tutorial's two files, kept in step with the store."""

from jiyi.memory.files.history import history_entries
from jiyi.memory.files.keeper import JsonFiles

__all__ = ["JsonFiles", "history_entries"]
