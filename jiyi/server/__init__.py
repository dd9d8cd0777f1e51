"""The ways in over a network or a pipe: REST, an OpenAI-compatible endpoint, MCP and the web page."""

from importlib.util import find_spec

from jiyi.errors import JiyiError


def require(*packages: str) -> None:
    """Fail with advice, not with an ImportError, where the `server` extra is missing."""
    if missing := [name for name in packages if find_spec(name) is None]:
        raise JiyiError(
            f"This command needs the `server` extra ({', '.join(missing)} not found)."
            ' Install it with: pip install "jiyi[server]", or in a checkout: pip install ".[server]"'
        )
