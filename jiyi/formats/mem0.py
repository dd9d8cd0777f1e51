"""What mem0's `get_all`, `search` and `add` return."""

from collections.abc import Iterator

from jiyi.formats.reading import Arrival, Reading
from jiyi.formats.shapes import field_of
from jiyi.memory.transfer.arrivals import Said
from jiyi.store import Owner


def read(reading: Reading) -> Iterator[Arrival]:
    owners = (_owner(cursor.value()) for cursor in reading.records(preview=True))
    destination = reading.route({owner for owner in owners if owner} if reading.user else set())
    for cursor in reading.records():
        record = cursor.value()
        text, owner = field_of(record, "memory"), destination(_owner(record))
        if not isinstance(text, str):
            reading.skip("malformed")
        elif owner is None:
            reading.skip("other_user")
        elif record.get("event") == "DELETE" or record.get("role") == "assistant":
            reading.skip("hidden")
        elif not text.replace("\0", "").strip():
            reading.skip("no_text")
        else:
            at = reading.time(record.get("updated_at")) or reading.time(record.get("created_at"))
            # mem0 rewrites a memory under its id, so that the id alone would hide a later export's news.
            yield owner, Said("mem0", (record.get("id"), text), "user", text.strip(), at, "mem0", is_memory=True)


def _owner(record: object) -> Owner | None:
    name = field_of(record, "user_id")
    return Owner(str(name)) if isinstance(name, str | int) and name != "" else None
