"""Where a model's name leads: to the configured endpoint, or to the provider that it begins with."""

from dataclasses import dataclass, field

from jiyi.errors import InputError
from jiyi.settings import PROVIDERS, Settings
from jiyi.text.catalogue import Phrase

OPENAI = "openai"
_OPENAI_URL = "https://api.openai.com/v1"


@dataclass(frozen=True, slots=True)
class Endpoint:
    provider: str
    """`openai` for any OpenAI-compatible one."""
    model: str
    """The name without its provider."""
    url: str
    key: str | None = field(repr=False)

    @property
    def compatible_url(self) -> str:
        """Where it takes OpenAI's requests."""
        return self.url if self.provider == OPENAI else self.url + PROVIDERS[self.provider].compatible_path

    @property
    def has_responses_api(self) -> bool:
        return self.url == _OPENAI_URL or self.provider == "azure_openai"


def endpoint_of(settings: Settings) -> Endpoint:
    """Gateways have names such as `anthropic:claude` too, so without that provider's key they go to MODEL_BASE_URL."""
    prefix, _, model = settings.model_name.partition(":")
    provider = PROVIDERS.get(prefix)
    key = provider.key() if provider else None
    if not provider or (settings.base_url and not key):
        name = model if prefix == OPENAI else settings.model_name
        return Endpoint(OPENAI, name, settings.base_url or _OPENAI_URL, settings.api_key)
    url = provider.address()
    if not (key and url):
        missing = provider.urls[0] if key else provider.keys[0]
        raise InputError(Phrase("The model {name} needs {missing}. Set it.", name=settings.model_name, missing=missing))
    if not model.strip():
        raise InputError(Phrase("No model is named after `{provider}:`.", provider=prefix))
    return Endpoint(prefix, model.strip(), url, key)
