"""One user's memory as LangChain's retriever and chat history."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
from langchain_core.chat_history import BaseChatMessageHistory
from langchain_core.documents import Document
from langchain_core.messages import BaseMessage
from langchain_core.retrievers import BaseRetriever
from pydantic_core import to_jsonable_python

from jiyi.agent.messages import from_archive
from jiyi.errors import InputError
from jiyi.memory import UserMemory
from jiyi.memory.archive import standing
from jiyi.memory.checks import checked_count, checked_id
from jiyi.memory.user import DEFAULT_SESSION
from jiyi.records import Hit
from jiyi.text.catalogue import Phrase


class MemoryRetriever(BaseRetriever):
    """`user.search` as a retriever. Each hit is a document, with the hit's other fields as its metadata."""

    user: UserMemory
    search_kwargs: dict[str, Any]
    """What `search` is given besides the query. `invoke` takes the same, for one call."""

    def __init__(self, user: UserMemory, **options: Any) -> None:
        """The options are those of `search`, such as `k`, and a retriever's `name`, `tags` and `metadata`."""
        own = {name: options.pop(name) for name in type(self).model_fields if name in options}
        own["search_kwargs"] = own.get("search_kwargs", {}) | options
        own["user"] = _checked(user)
        super().__init__(**own)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return [_document(hit) for hit in self.user.search(query, **self.search_kwargs | options)]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return [_document(hit) for hit in await self.user.asearch(query, **self.search_kwargs | options)]


class MemoryChatHistory(BaseChatMessageHistory):
    """A session as a chat history: all of it, or its last `rounds` rounds. What is added is masked and searchable."""

    def __init__(self, user: UserMemory, session: str = DEFAULT_SESSION, *, rounds: int | None = None) -> None:
        self.user, self.session = _checked(user), checked_id(session, "session")
        self.rounds = None if rounds is None else checked_count(rounds, "rounds", 0)

    @property
    def messages(self) -> list[BaseMessage]:  # type: ignore[override]
        return [
            from_archive(replace(one, name=None)).model_copy(update={"name": one.name})
            for one in standing(self.user.messages(self.session, self.rounds))
        ]

    def add_messages(self, messages: Sequence[BaseMessage]) -> None:
        self.user.add(messages, self.session)

    def clear(self) -> None:
        """Forget the session, with the facts that came from it."""
        self.user.forget(session=self.session)


def _checked(user: object) -> UserMemory:
    if not isinstance(user, UserMemory):
        raise InputError(
            Phrase("Expected one user's memory, such as memory.user('ada'), not {kind}.", kind=type(user).__name__)
        )
    return user


def _document(hit: Hit) -> Document:
    fields = to_jsonable_python(hit)
    return Document(fields.pop("text"), id=hit.id, metadata=fields)
