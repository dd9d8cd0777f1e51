"""Turns of a client that keeps the conversation itself, and sends all of it with every call.

The history serves to recognise the conversation. What the store already has is read from the store, never from the
client, whose copy still holds what has been forgotten.
"""

from jiyi.memory.resent.placing import Place, is_about_a_chat, new_place, place
from jiyi.memory.resent.transcript import Transcript
from jiyi.memory.resent.turn import ResentTurn

__all__ = ["Place", "ResentTurn", "Transcript", "is_about_a_chat", "new_place", "place"]
