import pytest


@pytest.fixture
def lenient(model, monkeypatch):
    """The model takes what OpenAI does: a forced tool call, and two messages of one role in a row."""
    monkeypatch.setattr("tests.loopback.model.shape_fault", lambda body: None)
    return model
