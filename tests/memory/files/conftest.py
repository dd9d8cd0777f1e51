import json

import pytest

from jiyi import Memory


class Folder:
    """A store's folder, as a person sees it."""

    def __init__(self, path):
        self.path, self.history, self.profiles = path, path / "chat_history.json", path / "user_profile.json"
        self.opened = []
        path.mkdir()

    def open(self, json_files=True):
        self.opened.append(Memory(self.path, json_files=json_files))
        return self.opened[-1]

    def say(self, user, text, session="s"):
        user.add([{"role": "user", "content": text}, {"role": "assistant", "content": "好的"}], session)

    def load(self, path):
        return json.loads(path.read_bytes())

    def save(self, path, data, encoding="utf-8", escaped=False):
        path.write_bytes(json.dumps(data, ensure_ascii=escaped, indent=2).encode(encoding))

    def edit(self, old, new):
        assert old.encode() in self.profiles.read_bytes()
        self.profiles.write_bytes(self.profiles.read_bytes().replace(old.encode(), new.encode()))

    def holding(self, text):
        """The files that hold a text in any form."""
        forms = [text.encode(encoding) for encoding in ("utf-8", "gbk", "utf-16-le", "unicode_escape")]
        return sorted(path.name for path in self.path.iterdir() if any(form in path.read_bytes() for form in forms))


@pytest.fixture
def folder(isolated, tmp_path):
    made = Folder(tmp_path / "kept")
    yield made
    for memory in made.opened:
        memory.close()


@pytest.fixture
def sessions():
    return {
        "a": [{"role": "human", "content": "我叫小明，我住在郑州。"}, {"role": "ai", "content": "你好小明"}],
        "b": [{"role": "human", "content": "开封有什么好玩的？"}, {"role": "ai", "content": "离郑州很近"}],
    }
