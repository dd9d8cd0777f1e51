"""Stand-ins for embedders: a LangChain-shaped one that knows a few topics, an endpoint for it, and a model hub."""

import hashlib
import threading

from tests.loopback.server import Response, Server

TOPICS = [("dog", "puppy", "狗"), ("peanut", "allerg", "过敏"), ("ladder", "梯子"), ("tea", "茶")]


class Topics:
    """Texts are alike if they share a topic. `shift` makes it another model, whose vectors mean other things."""

    def __init__(self, shift=0):
        self.model, self.shift, self.texts = f"topics-{shift}", shift, []
        self.before = lambda texts: None

    def embed_documents(self, texts):
        self.before(texts)
        self.texts += texts
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        topics = [float(any(word in text.lower() for word in topic)) for topic in TOPICS]
        others = [float(not any(topics) and len(text) % 8 == n) for n in range(8)]
        vector = [2 * value - 0.01 for value in topics + others]
        return vector[self.shift :] + vector[: self.shift]


class Endpoint(Server):
    """It refuses more than ten texts, as DashScope does, and lists its vectors out of order, as the API allows."""

    def respond(self, request):
        texts = request.body["input"]
        if request.path != "/v1/embeddings" or request.headers.get("authorization") != "Bearer right":
            return Response({"error": {"message": f"Bad key: {request.headers.get('authorization')}"}}, 401)
        if len(texts) > 10 or not all(isinstance(text, str) and text for text in texts):
            return Response({"error": {"message": "batch size is invalid"}}, 400)
        return Response(
            {"data": [{"index": n, "embedding": Topics().embed_query(t)} for n, t in enumerate(texts)][::-1]}
        )


class Hub(Server):
    """Serves a folder as any model at any revision, while `open` is set. Its main branch is at `COMMIT`."""

    COMMIT = "c" * 40

    def __init__(self, folder):
        super().__init__()
        self.folder, self.open = folder, threading.Event()
        self.open.set()
        self.says_why = True  # A mirror may not.

    def respond(self, request):
        self.open.wait(20)
        revision, _, name = request.path.partition("/resolve/")[2].partition("/")
        headers = {"X-Repo-Commit": self.COMMIT if revision == "main" else revision}
        if not (self.folder / name).is_file():
            return Response(b"", 404, headers=headers | {"X-Error-Code": "EntryNotFound"} if self.says_why else {})
        body = (self.folder / name).read_bytes()
        return Response(body, headers=headers | {"ETag": f'"{hashlib.sha256(body).hexdigest()}"'})
