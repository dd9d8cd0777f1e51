"""Short ways to fill a memory and to look into its folder."""

import json


def say(user, *texts, session="s", at=None, answer=None):
    """Add one round for each text, and return the ids of the user's messages."""
    reply = [{"role": "assistant", "content": answer, "at": at}] if answer else []
    return [user.add([{"role": "user", "content": text, "at": at}, *reply], session=session)[0] for text in texts]


def files_holding(folder, text):
    """The names of the files in which a byte search finds the text, as it is or as JSON escapes it."""
    spellings = {spelling.encode().lower() for spelling in (text, json.dumps(text)[1:-1])}
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path.name for path in files if any(spelling in path.read_bytes().lower() for spelling in spellings)]
