"""Small files in each format."""

import io
import json
import zipfile

from jiyi.formats import export, import_file

START = 1_700_000_000


def node(name, parent, role, text, at=None, **extra):
    content = {"content_type": "text", "parts": text if isinstance(text, list) else [text]}
    message = {"id": name, "author": {"role": role}, "create_time": at, "content": content, "recipient": "all"}
    return {"id": name, "parent": parent, "message": message | extra}


def tree(*nodes, **details):
    return {"id": "c", "mapping": {one["id"]: one for one in nodes}, "current_node": nodes[-1]["id"]} | details


def chatgpt(*texts, name="c", start=START):
    """The user and the assistant in turn."""
    roles = ("user", "assistant")
    return tree(*(node(f"n{i}", f"n{i - 1}", roles[i % 2], text, start + i) for i, text in enumerate(texts)), id=name)


def claude(*texts):
    messages = [
        {
            "uuid": f"u{i}",
            "sender": ("human", "assistant")[i % 2],
            "text": text,
            "created_at": f"2024-01-01T00:00:0{i}Z",
        }
        for i, text in enumerate(texts)
    ]
    return {"chat_messages": messages, "uuid": "c"}


def deepseek(*texts):
    """Each is a text, or a message's fragments by their types."""
    mapping = {"root": {"id": "root", "parent": None, "children": ["1"], "message": None}}
    for i, text in enumerate(texts, 1):
        parts = text if isinstance(text, dict) else {("RESPONSE", "REQUEST")[i % 2]: text}
        fragments = [{"type": kind, "content": content} for kind, content in parts.items()]
        message = {"inserted_at": f"2025-06-01T10:00:0{i}+08:00", "fragments": fragments}
        mapping[str(i)] = {"id": str(i), "parent": str(i - 1) if i > 1 else "root", "message": message}
    return {"id": "c", "inserted_at": "2025-06-01T10:00:00+08:00", "mapping": mapping}


def open_webui(*texts):
    roles = ("user", "assistant")
    messages = [
        {
            "id": f"m{i}",
            "parentId": f"m{i - 1}" if i else None,
            "role": roles[i % 2],
            "content": text,
            "timestamp": START + i,
        }
        for i, text in enumerate(texts)
    ]
    history = {"messages": {one["id"]: one for one in messages}, "currentId": messages[-1]["id"]}
    chat = {"id": "", "models": ["local"], "history": history, "messages": messages, "timestamp": START * 1000}
    return {"id": "c", "user_id": "7f3a", "chat": chat, "created_at": START}


def langchain(*texts):
    return [{"type": ("human", "ai")[i % 2], "data": {"content": text}} for i, text in enumerate(texts)]


def tutorial(*texts):
    return {"s": [{"role": ("human", "ai")[i % 2], "content": text} for i, text in enumerate(texts)]}


CONVERSATIONS = {
    "chatgpt": lambda *texts: [chatgpt(*texts)],
    "claude": lambda *texts: [claude(*texts)],
    "deepseek": lambda *texts: [deepseek(*texts)],
    "open_webui": lambda *texts: [open_webui(*texts)],
    "langchain": langchain,
    "chat_history": tutorial,
}


def encoded(data):
    return data if isinstance(data, bytes) else json.dumps(data).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, encoded(data))
    return buffer.getvalue()


def load(memory, data, user="ming", **options):
    return import_file(memory, io.BytesIO(encoded(data)), user=user, **options)


def exported(memory, user=None):
    export(memory, buffer := io.BytesIO(), user=user, everyone=user is None)
    return buffer.getvalue()


def archive(memory, user="ming"):
    handle = memory.user(user)
    return [message for session in reversed(handle.sessions()) for message in handle.messages(session)]


def texts(memory, user="ming"):
    return [message.text for message in archive(memory, user)]


def say(memory, *said, user="ming", session="s"):
    messages = [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(said)]
    return memory.user(user).add(messages, session)
