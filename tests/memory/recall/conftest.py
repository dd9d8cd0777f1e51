import pytest

from jiyi import Memory
from tests.loopback.embeddings import Topics


@pytest.fixture
def topics():
    return Topics()


@pytest.fixture
def opened(isolated, tmp_path):
    """Opens the one store again and again, as separate processes would."""
    memories = []

    def open_memory(embeddings=None, **options):
        memories.append(Memory(tmp_path / "store", embeddings=embeddings, **options))
        return memories[-1]

    yield open_memory
    for memory in memories:
        memory.close()
