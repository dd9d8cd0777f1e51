import re
from zoneinfo import ZoneInfo

import pytest

from jiyi import JiyiError, Settings
from jiyi.settings import PROVIDERS, variables
from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("environ", "offline"),
    [
        ({}, True),
        ({"OPENAI_API_KEY": " ", "MODEL_BASE_URL": "", "MODEL_NAME": "m"}, True),
        ({"OPENAI_API_KEY": "sk-1"}, False),
        ({"MODEL_BASE_URL": "http://127.0.0.1:1/v1"}, False),
    ],
)
def test_a_key_or_an_endpoint_configures_a_model(environ, offline):
    assert Settings.from_env(environ).offline is offline


def test_the_first_name_of_the_endpoint_with_a_value_wins():
    environ = {"MODEL_BASE_URL": " ", "OPENAI_BASE_URL": "http://127.0.0.1:1/", "OPENAI_API_BASE": "http://127.0.0.1:2"}
    assert Settings.from_env(environ).base_url == "http://127.0.0.1:1"


def test_values_are_read_as_their_types():
    settings = Settings.from_env(
        {"JIYI_BUDGET": " 900 ", "JIYI_RESPONSES_API": "yes", "JIYI_EXTRA_BODY": '{"a": 1}', "JIYI_TIME_ZONE": "utc"}
    )
    assert (settings.budget, settings.responses_api, settings.extra_body) == (900, True, {"a": 1})
    assert settings.zone == ZoneInfo("UTC")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OPENAI_API_KEY", "“secret”"),
        ("OPENAI_API_BASE", "127.0.0.1/secret"),
        ("JIYI_RATES_URL", "http://127.0.0.1:secret"),
        ("JIYI_BUDGET", "499"),
        ("JIYI_BUDGET", "secret"),
        ("JIYI_MODEL_TIMEOUT", "0"),
        ("JIYI_EXTRA_BODY", '["secret"]'),
        ("JIYI_TIME_ZONE", "secret"),
        ("JIYI_MASK_SECRETS", "secret"),
    ],
)
def test_a_bad_value_is_one_line_that_names_the_variable_and_not_the_value(name, value):
    with pytest.raises(JiyiError, match=rf"\AThe setting {name} is not valid: .*\Z") as caught:
        Settings.from_env({name: value})
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(("given", "read"), [("true", True), ("0", False), ("Off", False), (" Stored ", "stored")])
def test_masking_is_on_off_or_for_what_is_stored(given, read):
    assert Settings.from_env({"JIYI_MASK_SECRETS": given}).mask_secrets == read
    assert Settings(mask_secrets=read).mask_secrets == read


def test_a_bad_way_to_mask_is_told_the_three_ways():
    with pytest.raises(JiyiError, match="`true`, `false` or `stored`"):
        Settings.from_env({"JIYI_MASK_SECRETS": "store"})


def test_keys_stay_out_of_the_repr():
    assert "sk-secret" not in repr(Settings.from_env({"OPENAI_API_KEY": "sk-secret", "JIYI_WEATHER_KEY": "sk-secret"}))


def test_the_example_file_names_only_real_settings():
    named = set(re.findall(r"(\w+)=", (ROOT / ".env.example").read_text("utf-8")))
    assert named
    theirs = {name for provider in PROVIDERS.values() for name in provider.keys + provider.urls}
    assert named - theirs <= {name for field in Settings.model_fields for name in variables(field)}
