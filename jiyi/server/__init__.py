"""The ways in over a network or a pipe: REST, an OpenAI-compatible endpoint, MCP and the web page."""

from importlib.util import find_spec

from jiyi.errors import JiyiError
from jiyi.text.catalogue import Phrase


def require(*packages: str) -> None:
    """Fail with advice, not with an ImportError, where the `server` extra is missing."""
    if missing := [name for name in packages if find_spec(name) is None]:
        raise JiyiError(
            Phrase(
                "This command needs the `server` extra ({names} not found). Install it with:"
                ' pip install "jiyi[server]", or in a checkout: pip install ".[server]"',
                names=", ".join(missing),
            )
        )
