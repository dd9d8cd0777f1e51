"""chat_history.json and user_profile.json: the tutorial's two files, kept in step with the store."""

from jiyi.memory.files.history import history_entries

__all__ = ["history_entries"]
