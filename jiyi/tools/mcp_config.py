"""The `mcpServers` file that other MCP clients read too."""

import os
import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from jiyi.errors import InputError
from jiyi.text.decoding import read_json

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


def _expanded(text: str) -> str:
    def value(found: re.Match[str]) -> str:
        known: str | None = os.environ.get(found[1], found[2])
        if known is None:
            raise ValueError(f"the environment variable {found[1]} is not set")
        return known

    return _VARIABLE.sub(value, text)


def _sendable(text: str) -> str:
    """A pasted header often has a no-break space. The error does not quote it, since it may be a key."""
    text = " ".join(text.split())
    if not (text.isascii() and text.isprintable()):
        raise ValueError("a header may hold only printable ASCII")
    return text


Text = Annotated[str, AfterValidator(_expanded)]
Trimmed = Annotated[Text, AfterValidator(str.strip)]
Header = Annotated[Text, AfterValidator(_sendable)]


class ServerEntry(BaseModel):
    """Other programs' keys are ignored."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, hide_input_in_errors=True)

    command: Trimmed = ""
    args: list[Text] = []
    env: dict[str, Text] = {}
    cwd: Text | None = None
    url: Trimmed = ""
    headers: dict[str, Header] = {}
    type: Annotated[str, AfterValidator(lambda given: given.strip().lower())] = ""

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        if not (self.command or self.url.startswith(("http://", "https://"))):
            raise ValueError('it needs a "command", or a "url" that starts with http:// or https://')
        return self


def read_servers(path: str) -> dict[str, ServerEntry]:
    data = read_json(Path(path).expanduser())
    entries = data.get("mcpServers") if isinstance(data, dict) else None
    if not isinstance(entries, dict):
        raise InputError(f'{path} names no servers. It must hold {{"mcpServers": {{"name": {{"command": ...}}}}}}.')
    servers = {}
    for name, entry in entries.items():
        if not isinstance(entry, dict):
            raise InputError(f"The server {name} in {path} is not valid: it must be a JSON object.")
        try:
            if str(entry.get("disabled")).strip().lower() not in ("true", "1"):
                servers[name] = ServerEntry.model_validate(entry)
        except ValidationError as error:
            fault = error.errors()[0]
            reason = ": ".join([*map(str, fault["loc"][:1]), fault["msg"].removeprefix("Value error, ")])
            raise InputError(f"The server {name} in {path} is not valid: {reason}.") from None
    return servers
