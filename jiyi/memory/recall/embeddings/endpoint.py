"""Embeddings from an OpenAI-compatible endpoint. Import this only when one is configured: it loads LangChain."""

from typing import Any
from urllib.parse import urlsplit

from langchain_openai import OpenAIEmbeddings
from pydantic import SecretStr

from jiyi.errors import ModelError
from jiyi.forks import unshared
from jiyi.text.catalogue import Phrase

_OPENAI = "https://api.openai.com/v1"
_QUERY_SECONDS, _BATCH_SECONDS = 10, 60  # a reply waits for its query, and nobody for a batch


class EndpointEmbeddings:
    def __init__(self, model: str, base_url: str | None, key: str | None) -> None:
        if not model:
            raise ModelError(Phrase("JIYI_EMBEDDINGS names no model. Write it as openai:text-embedding-3-small."))
        if not (key or base_url):
            raise ModelError(Phrase("The embedder openai:{model} needs OPENAI_API_KEY or MODEL_BASE_URL.", model=model))
        self._model, self._host = model, urlsplit(base_url or _OPENAI).hostname
        self._embeddings = OpenAIEmbeddings(
            model=model,
            base_url=base_url or _OPENAI,
            api_key=SecretStr(key or "none"),  # A local server needs no key, but the client wants one.
            openai_api_type=None,  # Another program's OPENAI_API_TYPE would be refused.
            check_embedding_ctx_length=False,  # It would send token ids, which only OpenAI takes.
            model_kwargs={"encoding_format": "float"},
            chunk_size=10,  # the most that DashScope takes
            max_retries=0,  # Recall goes by keywords meanwhile, and tries again later.
        )
        self._embeddings.client = _InOrder(unshared(self._embeddings.client))

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return self._embed(texts, _BATCH_SECONDS)

    def embed_query(self, text: str) -> list[float]:
        return self._embed([text], _QUERY_SECONDS)[0]

    def _embed(self, texts: list[str], seconds: float) -> list[list[float]]:
        """An error leaves out the client's own message, which may quote the key or a text."""
        try:
            return self._embeddings.embed_documents(texts, timeout=seconds)
        except Exception as error:  # A reply of the wrong shape raises whatever the client trips over.
            if status := getattr(error, "status_code", None):
                reason = Phrase("answered {status}; check the model's name and the key", status=status)
            elif hasattr(error, "request"):
                reason = Phrase("did not answer ({kind})", kind=type(error).__name__)
            else:
                reason = Phrase("answered with something other than vectors")
        raise ModelError(
            Phrase(
                "The embedder openai:{model} failed: {host} {reason}.",
                model=self._model,
                host=self._host,
                reason=reason,
            )
        )


class _InOrder:
    """The API may list vectors in any order. LangChain ignores their `index`, and would give them to other texts."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def create(self, **request: Any) -> dict[str, Any]:
        items = sorted(self._client.create(**request).data, key=lambda item: item.index or 0)
        return {"data": [{"embedding": item.embedding} for item, _ in zip(items, request["input"], strict=True)]}
