"""Settings, and the environment variables that they are read from."""

import os
import re
from collections.abc import Callable, Mapping
from datetime import UTC, timedelta, tzinfo
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, Json, TypeAdapter, ValidationError

from jiyi.errors import InputError
from jiyi.records import FactKind
from jiyi.text.catalogue import Phrase, validation_reason

Mode = Literal["auto", "agent", "both"]

_LIFETIME = re.compile(r"([a-z]+)\s*[=:]\s*(?:never|(\d{1,5}(?:\.\d+)?)\s*([hd])[a-z]*)")
_REDIS_PARAMETER = re.compile(r"db=\d+|socket_(connect_)?timeout=(?=.*[1-9])\d*\.?\d+|(username|password|ssl_\w+)=.*")
_LIFETIMES = {"working": timedelta(hours=24), "preference": timedelta(days=90)}


def _http_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise ValueError(Phrase("it must be a URL that starts with http:// or https://"))
    return url.rstrip("/")


def _redis_url(url: str) -> str:
    """No refusal quotes it, since a password may be anywhere in one that is mistyped."""
    try:
        parts = urlsplit(url)
        is_socket = url.startswith("unix://") and bool(parts.path)
        is_host = parts.scheme in ("redis", "rediss") and bool(parts.hostname) and parts.port != 0
        is_cut = "#" in url or "@" in parts.path + parts.query  # Part of the password would be taken for the host.
        valid = not is_cut and (is_socket or (is_host and bool(re.fullmatch("/?[0-9]*", parts.path))))
    except ValueError:
        valid = False
    if not valid:
        raise ValueError(
            Phrase(
                "its form is redis://USER:PASSWORD@HOST:PORT/NUMBER, or the same with rediss://, or unix://PATH;"
                " in a password, write @ as %40, / as %2F, ? as %3F and # as %23"
            )
        )
    if not all(_REDIS_PARAMETER.fullmatch(pair) for pair in parts.query.split("&") if pair):
        raise ValueError(
            Phrase("its parameters may be db, username, password, socket_timeout, socket_connect_timeout and ssl_*")
        )
    return url


@cache  # Listing the zones opens each of their 600 files.
def _zone_names() -> dict[str, str]:
    return {known.casefold(): known for known in available_timezones()}


def zone_name(name: str) -> str:
    """A time zone's name as it is properly spelt."""
    if known := _zone_names().get(name.casefold()):
        return known
    raise ValueError(Phrase("it must name a time zone, such as Asia/Shanghai"))


def _header_value(key: str) -> str:
    if not (key.isascii() and key.isprintable()):
        raise ValueError(
            Phrase("it holds a character that no key has, such as a Chinese quotation mark; copy it again")
        )
    return key


def _word(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _masking(value: object) -> object:
    try:
        return "stored" if _word(value) == "stored" else TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise ValueError(Phrase("it must be `true`, `false` or `stored`")) from None


def _lifetimes(given: object) -> object:
    """`kind=24h, kind=90d, kind=never`. A kind that is not named keeps its default."""
    if isinstance(given, str):
        entries = [entry for entry in re.split("[,;，]", given.lower()) if entry.strip()]
        matches = [_LIFETIME.fullmatch(entry.strip()) for entry in entries]
        if not all(match and match[1] in get_args(FactKind) and float(match[2] or 1) for match in matches):
            kinds = ", ".join(get_args(FactKind))
            raise ValueError(
                Phrase("it must be such as `working=24h, preference=never`, and the kinds are {kinds}", kinds=kinds)
            )
        given = {m[1]: m[2] and timedelta(hours=float(m[2]) * (24 if m[3] == "d" else 1)) for m in matches if m}
    return {**_LIFETIMES, **given} if isinstance(given, Mapping) else given


Url = Annotated[str, AfterValidator(_http_url)]

_VARIABLES = {
    "api_key": ("OPENAI_API_KEY",),
    "admin_key": ("JIYI_API_KEY",),
    "model_name": ("MODEL_NAME",),
    "base_url": ("MODEL_BASE_URL", "OPENAI_BASE_URL", "OPENAI_API_BASE"),
}


class Provider(NamedTuple):
    """One that a model's name may begin with. Its variables are those that its own libraries read."""

    keys: tuple[str, ...]
    urls: tuple[str, ...]
    url: str | None
    compatible_path: str

    def key(self) -> str | None:
        return _first_set(self.keys, _header_value)

    def address(self) -> str | None:
        return _first_set(self.urls, _http_url) or self.url


def _first_set(names: tuple[str, ...], checked: Callable[[str], str]) -> str | None:
    for name in names:
        try:
            if value := os.environ.get(name, "").strip():
                return checked(value)
        except ValueError as error:
            reason = error.args[0]
            raise InputError(Phrase("The setting {name} is not valid: {reason}.", name=name, reason=reason)) from None
    return None


PROVIDERS = {
    "anthropic": Provider(
        ("ANTHROPIC_API_KEY",), ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"), "https://api.anthropic.com", "/v1"
    ),
    "google_genai": Provider(
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        ("GOOGLE_GEMINI_BASE_URL",),
        "https://generativelanguage.googleapis.com",
        "/v1beta/openai",
    ),
    "azure_openai": Provider(("AZURE_OPENAI_API_KEY",), ("AZURE_OPENAI_ENDPOINT",), None, "/openai/v1"),
}


def variables(field: str) -> tuple[str, ...]:
    """The environment variables that set a field. The first that has a value wins."""
    return _VARIABLES.get(field, (f"JIYI_{field.upper()}",))


class Settings(BaseModel):
    """Every setting. docs/settings.md lists them from the descriptions here."""

    model_config = ConfigDict(frozen=True, extra="forbid", protected_namespaces=(), hide_input_in_errors=True)

    api_key: Annotated[str, AfterValidator(_header_value)] | None = Field(
        default=None, repr=False, description="The model provider's key."
    )
    model_name: str = Field(
        default="gpt-5.4", description="The model to ask. It may begin with [a provider](#providers), as `anthropic:`."
    )
    base_url: Url | None = Field(
        default=None, description="An OpenAI-compatible endpoint. With no key, it is taken for a local server."
    )
    model_timeout: float = Field(default=120, gt=0, description="Seconds that the model may stay silent.")
    extra_body: Json[dict[str, Any]] | dict[str, Any] | None = Field(
        default=None, description='A JSON object added to each request, such as `{"enable_thinking": false}`.'
    )
    responses_api: bool = Field(default=False, description="Use OpenAI's Responses API, as some models demand.")

    store: str = Field(default="agent_memory", repr=False, description="The memory's folder, or a `postgresql://` URL.")
    redis_url: Annotated[str, AfterValidator(_redis_url)] | None = Field(
        default=None, repr=False, description="A [Redis](redis.md) that servers share. It needs the `redis` extra."
    )
    budget: int = Field(default=8000, ge=500, description="The most tokens that memory puts in a prompt.")
    rounds: int = Field(
        default=8,
        ge=0,
        le=1000,
        description="The most rounds of a session that a prompt holds whole. Unset, up to 6 more stay for caching.",
    )
    time_zone: Annotated[str, AfterValidator(zone_name)] | None = Field(
        default=None,
        description="The time zone of users who set none, such as `Asia/Shanghai`. By default, the machine's.",
    )

    mode: Annotated[Mode, BeforeValidator(_word)] = Field(
        default="both", description="Who keeps and looks up facts: `auto` (the code), `agent` (the model) or `both`."
    )
    mask_secrets: Annotated[bool | Literal["stored"], BeforeValidator(_masking)] = Field(
        default=True,
        description="Mask passwords, keys, ID numbers and card numbers: `true`, `false`, or `stored` to mask only what"
        " is written, so that the model and tools get the message as it was typed.",
    )
    expiry: Annotated[dict[FactKind, timedelta | None], BeforeValidator(_lifetimes)] = Field(
        default="working=24h, preference=90d",
        validate_default=True,
        description="How long each kind of fact holds once it is neither said nor used: hours, days or `never`.",
    )
    background_model: str | None = Field(
        default=None, description="A model, perhaps cheaper, for summaries and facts. It serves every way in."
    )
    quiet_minutes: float = Field(
        default=10, ge=0.001, le=100_000, description="Minutes of silence after which the model reviews a short chat."
    )
    keep: str | None = Field(
        default=None, max_length=2000, description="What else the model is to keep as facts, in your own words."
    )
    never_keep: str | None = Field(
        default=None,
        max_length=2000,
        description="What must not become a fact, in your own words. Rules cannot judge that, so they then keep none.",
    )
    retention_days: float | None = Field(
        default=None, gt=0, le=36500, description="Erase messages after this many days. By default they are kept."
    )

    embeddings: str = Field(
        default="ibm-granite/granite-embedding-107m-multilingual",
        description="The embedder: a hub name, a folder, `openai:NAME`, or `none` for keyword recall alone.",
    )
    reranker: str | None = Field(default=None, description="A cross-encoder, by hub name or folder. Off by default.")
    cache_mb: int = Field(default=512, ge=1, description="Megabytes that a process may spend on users' indexes.")

    tool_timeout: float = Field(default=30, gt=0, description="Seconds that a tool call may take.")
    tool_modules: str | None = Field(
        default=None, description="Modules or `.py` files, comma-separated, whose tools the commands load."
    )
    mcp_config: str | None = Field(default=None, description="A JSON file with `mcpServers`, whose tools they load.")
    confirm_minutes: float = Field(default=10, gt=0, description="Minutes for which a call waits for the user's yes.")
    planning: Annotated[Literal["auto", "always", "never"], BeforeValidator(_word)] = Field(
        default="auto", description="When a request becomes a plan: `auto`, `always` or `never`."
    )
    templates: str | None = Field(default=None, description="A folder of plan templates of your own.")

    admin_key: Annotated[str, AfterValidator(_header_value)] | None = Field(
        default=None, repr=False, description="The server's admin key. By default one is made and kept."
    )
    rate_limit: int = Field(default=600, ge=0, description="Requests a minute that the server takes a user; 0: any.")
    access_log: bool = Field(default=False, description="Have the server write a line to stderr for each request.")

    weather_url: Url = Field(default="https://api.open-meteo.com", description="Open-Meteo's forecast host.")
    geocoding_url: Url = Field(
        default="https://geocoding-api.open-meteo.com", description="Open-Meteo's geocoding host."
    )
    weather_key: str | None = Field(default=None, repr=False, description="The key of a paid Open-Meteo plan.")
    rates_url: Url = Field(default="https://api.frankfurter.dev", description="Frankfurter's host.")

    @classmethod
    def from_env(cls, environ: Mapping[str, str] = os.environ) -> Self:
        """Read the environment. A blank variable counts as unset."""
        names, values = {}, {}
        for field in cls.model_fields:
            for name in variables(field):
                if value := environ.get(name, "").strip():
                    names[field], values[field] = name, value
                    break
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            name, reason = names[str(first["loc"][0])], validation_reason(first)
            raise InputError(Phrase("The setting {name} is not valid: {reason}.", name=name, reason=reason)) from None

    @property
    def offline(self) -> bool:
        """Whether no model is configured."""
        return not (self.api_key or self.base_url or self.model_name.partition(":")[0] in PROVIDERS)

    def uses_rules(self, mode: Mode) -> bool:
        """Whether rules take facts from each message as it is saved."""
        return mode != "agent" and not self.never_keep

    @property
    def zone(self) -> tzinfo:
        if self.time_zone:
            return ZoneInfo(self.time_zone)
        from tzlocal import get_localzone

        try:
            return get_localzone()
        except (LookupError, ValueError, OSError):  # a machine whose own zone setting is broken
            return UTC
