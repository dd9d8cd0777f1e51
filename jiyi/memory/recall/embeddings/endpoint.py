"""Embeddings from an OpenAI-compatible endpoint."""

import httpx

from jiyi.errors import ModelError
from jiyi.forks import unshared

_OPENAI = "https://api.openai.com/v1"
_TEXTS_A_CALL = 10  # the most that DashScope takes
_QUERY_SECONDS, _BATCH_SECONDS = 10, 60  # a reply waits for its query, and nobody for a batch


class EndpointEmbeddings:
    def __init__(self, model: str, base_url: str | None, key: str | None) -> None:
        if not model:
            raise ModelError("JIYI_EMBEDDINGS names no model. Write it as openai:text-embedding-3-small.")
        if not (key or base_url):
            raise ModelError(f"The embedder openai:{model} needs OPENAI_API_KEY or MODEL_BASE_URL.")
        self.model = model
        self._url = f"{base_url or _OPENAI}/embeddings"
        self._client = unshared(httpx.Client(headers={"Authorization": f"Bearer {key}"} if key else None))

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        batches = (texts[start : start + _TEXTS_A_CALL] for start in range(0, len(texts), _TEXTS_A_CALL))
        return [vector for batch in batches for vector in self._call(batch, _BATCH_SECONDS)]

    def embed_query(self, text: str) -> list[float]:
        return self._call([text], _QUERY_SECONDS)[0]

    def _call(self, texts: list[str], seconds: float) -> list[list[float]]:
        """An error leaves out the reply's body, which may quote the key or a text."""
        request = {"model": self.model, "input": texts, "encoding_format": "float"}
        try:
            items = self._client.post(self._url, json=request, timeout=seconds).raise_for_status().json()["data"]
            vectors = [item["embedding"] for item in sorted(items, key=lambda item: item.get("index") or 0)]
            if len(vectors) == len(texts):
                return vectors
            reason = f"gave {len(vectors)} vectors for {len(texts)} texts"
        except httpx.HTTPStatusError as error:
            reason = f"answered {error.response.status_code}; check the model's name and the key"
        except httpx.HTTPError as error:
            reason = f"did not answer ({type(error).__name__})"
        except (ValueError, LookupError, TypeError, AttributeError):
            reason = "answered with something other than vectors"
        raise ModelError(f"The embedder openai:{self.model} failed: {httpx.URL(self._url).host} {reason}.")
