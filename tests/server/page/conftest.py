"""One browser, one server and one scripted model for all of the page's tests. Each test has a user of its own."""

import itertools
import shutil

import pytest
from starlette.datastructures import MutableHeaders

from jiyi import Agent, Memory
from jiyi.settings import Settings
from tests.loopback.model import KEY, NAME, Model
from tests.server.page.tab import Tab, gate, looked_up, sent, tools
from tests.server.serving import serving

BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
"""The first is Chromium without its windows and toolbars, and does far less work."""
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
QUIET += ["--in-process-gpu", "--enable-features=NetworkServiceInProcess2"]  # Fewer processes, less talk between them.

USUAL = {"locale": "en-US", "reduced_motion": "reduce"}
"""Without a graphics card, a spinner keeps a core busy for as long as a test waits."""

_users = itertools.count()


def with_files_cached(app):
    """Fetching the page's fifty files anew was the greater part of each load, and they do not change during a run."""

    async def caching(scope, receive, send):
        def sending(message):
            if "headers" in message and scope["path"].startswith("/static/"):
                MutableHeaders(scope=message)["cache-control"] = "max-age=3600"
            return send(message)

        await app(scope, receive, sending)

    return caching


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH, and the page is tested in a real browser")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=QUIET) as launched:
        yield launched


@pytest.fixture(scope="package")
def shared_model():
    with Model() as model:
        yield model


@pytest.fixture(scope="package")
def served(browser, shared_model, tmp_path_factory):
    """It outlives each test's own environment, so its settings are given whole."""
    endpoint = {"api_key": KEY, "model_name": NAME, "base_url": f"{shared_model.url}/v1"}
    settings = Settings(**endpoint, embeddings="none", rate_limit=0)
    agent = Agent(Memory(tmp_path_factory.mktemp("page"), settings=settings), tools=tools)
    with serving(agent, with_files_cached) as server:
        yield server


@pytest.fixture
def model(shared_model):
    shared_model.script.clear()
    sent.clear()
    looked_up.clear()
    gate.clear()
    yield shared_model
    gate.set()


@pytest.fixture
def user(served):
    return served.memory.user(f"user-{next(_users)}")


@pytest.fixture(scope="package")
def usual_tab(browser, served):
    """A new window costs more than most tests do, so only those that need another kind of browser get one."""
    return Tab(browser.new_context(**USUAL), served.url)


@pytest.fixture
def other_tab(usual_tab, served):
    """A second tab in the same browser."""
    tab = Tab(usual_tab.page.context, served.url)
    yield tab
    tab.page.close()
    assert tab.faults == []


@pytest.fixture
def open_tab(browser, usual_tab, served, model, user):
    """Whatever a test does, no script may fail, and no request may go to another place than the server."""
    tabs = []

    def opening(key=None, **options):
        tabs.append(Tab(browser.new_context(**USUAL | options), served.url) if options else usual_tab)
        # An address that differs only after the # would not load the page afresh.
        tabs[-1].page.goto(f"{served.url}/?{user.id}" + ("" if key == "" else f"#key={key or served.key_of(user.id)}"))
        return tabs[-1]

    yield opening
    faults = [fault for tab in tabs for fault in tab.faults]
    for tab in tabs:
        tab.reset() if tab is usual_tab else tab.page.context.close()
    assert faults == []
