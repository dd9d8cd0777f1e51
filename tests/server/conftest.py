import pytest

from tests.server.serving import serving


@pytest.fixture
def served(agent):
    """Ask for `model` first, or the offline model answers."""
    with serving(agent) as server:
        yield server


@pytest.fixture
def ming(served):
    """A client with the key of the user `ming`."""
    return served.as_user("ming")


@pytest.fixture
def client(served):
    """The official OpenAI client, with that user's key."""
    return served.openai(served.key_of("ming"))
