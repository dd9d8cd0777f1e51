"""Who wrote each message in the user's role of a host's state: this run's user, another user, or a program.

The state does not tell. So each answer bears a note, in its `response_metadata`, of whom it was for and of what the
graph had added to their question. That lasts as long as the state does, in whichever process it is read.
"""

import hashlib
from collections import OrderedDict
from collections.abc import Collection, Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from jiyi import forks
from jiyi.agent.messages import is_inserted, last_question, steps_of

Thread = tuple[Any, Any, bool]
"""The user's id, the thread's, and whether a tool started the run."""

_NOTE = "jiyi"
_ADDED = "graph"
_MOST_INPUTS = 4096


class Inputs:
    """The question with which each run under way began. What follows it in the user's role is the graph's own."""

    def __init__(self) -> None:
        self._asked: OrderedDict[tuple[Thread, str | None], bool] = OrderedDict()
        """False once a later run has begun in the thread. A run that has ended is dropped."""
        self._lock = forks.Lock()

    def begin(self, thread: Thread, state: Sequence[AnyMessage]) -> None:
        if (at := last_question(marked(state, _noted_as_added(state)))) >= 0:
            with self._lock:
                self._asked |= {(thread, one.id): False for one in state[:at] if (thread, one.id) in self._asked}
                self._asked[thread, state[at].id] = True
                if len(self._asked) > _MOST_INPUTS:  # A run that fails never ends.
                    self._asked.popitem(last=False)

    def end(self, thread: Thread, asked: AnyMessage) -> None:
        with self._lock:
            self._asked.pop((thread, asked.id), None)

    def added(self, thread: Thread, state: Sequence[AnyMessage]) -> set[str | None]:
        """The ids of what middleware and tools have written in the user's role, such as documents or a critique."""
        added = _noted_as_added(state)
        said = [one.id for one in state if isinstance(one, HumanMessage) and not is_inserted(one)]
        at = max((at for at, id in enumerate(said) if self._asked.get((thread, id))), default=len(said))
        return added.union(said[at + 1 :])

    def of_others(self, thread: Thread, state: Sequence[AnyMessage]) -> set[str | None]:
        """The ids of the messages in other users' turns, as where a group shares one thread."""
        user_id, thread_id, _ = thread
        with self._lock:  # A turn that failed has no answer to bear a note.
            here = [(asker, id) for (asker, its_thread, _), id in self._asked if its_thread == thread_id]
        unanswered = {id for asker, id in here if asker is not None} - {id for asker, id in here if asker == user_id}
        return _noted_for_others(user_id, state) | (unanswered & {one.id for one in state})


def marked(messages: Sequence[AnyMessage], added: Collection[str | None]) -> list[AnyMessage]:
    """With LangChain's own mark for a program's words on copies of the added ones."""
    return [
        one.model_copy(update={"additional_kwargs": one.additional_kwargs | {"lc_source": _ADDED}})
        if one.id in added
        else one
        for one in messages
    ]


def noted(answer: AIMessage, user_id: object, state: Sequence[AnyMessage]) -> AIMessage:
    """The answer with its note. `state` is marked."""
    added = [one.id for one in steps_of(state) if one.additional_kwargs.get("lc_source") == _ADDED]
    note = {name: value for name, value in (("for", _digest(user_id)), ("added", added)) if value}
    return answer.model_copy(update={"response_metadata": answer.response_metadata | {_NOTE: note}}) if note else answer


def _noted_for_others(user_id: object, state: Sequence[AnyMessage]) -> set[str | None]:
    own, others = _digest(user_id), set[str | None]()
    turn: list[AnyMessage] = []
    for one in [*state, HumanMessage("")]:
        if isinstance(one, HumanMessage) and not is_inserted(one) and any(step.type == "ai" for step in turn):
            if any(_note_of(step).get("for", own) != own for step in turn):
                others.update(step.id for step in turn)
            turn = []
        turn.append(one)
    return others


def _noted_as_added(state: Sequence[AnyMessage]) -> set[str | None]:
    return {id for one in state for id in _note_of(one).get("added", ())}


def _note_of(message: AnyMessage) -> dict[str, Any]:
    return dict(message.response_metadata.get(_NOTE, {}))


def _digest(user_id: object) -> str:
    """Everyone in a thread may be sent its state, and an id may be an address."""
    return "" if user_id is None else hashlib.sha256(str(user_id).encode(errors="replace")).hexdigest()[:16]
