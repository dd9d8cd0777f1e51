"""The page in a browser's tab, and the tools that its agent has."""

import threading

from langchain_core.tools import tool
from playwright.sync_api import expect

from jiyi.tools.results import ToolError

sent = []
gate = threading.Event()
"""The word "slow" is not found, and a mail to "slow" does not leave, until this is set."""
looked_up = []


@tool
def send_mail(to: str, text: str = "") -> str:
    """Send a mail."""
    sent.append(to)
    if to == "slow":
        gate.wait(30)
    return f"sent to {to}"


@tool
def look_up(word: str) -> str:
    """Look a word up."""
    looked_up.append(word)
    if word == "broken":
        raise ToolError("not_found", "It is not in the book.")
    if word == "slow":
        gate.wait(30)
    return f"{word} is in the book"


send_mail.metadata = {"confirm": True}
tools = [send_mail, look_up]

_EVERYTHING = """async () => JSON.stringify([
    document.documentElement.outerHTML, [...document.querySelectorAll("input, textarea")].map((box) => box.value),
    location.href, history.state, document.cookie, {...localStorage}, {...sessionStorage},
    await indexedDB.databases(), await caches.keys(),
])"""


class Tab:
    def __init__(self, context, origin):
        self.page, self.faults, self.requests = context.new_page(), [], []
        self.page.set_default_timeout(15_000)
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("dialog", lambda dialog: (self.faults.append(dialog.message), dialog.dismiss()))
        # The browser's policy would stop a request or a script before either could be seen, so its reports count too.
        self.page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))
        self.page.on("request", lambda request: self._note(request.url, origin))
        self.draft = self.page.locator("#draft")
        self.rounds = self.page.locator(".round")
        self.dialog = self.page.get_by_role("dialog")

    def _note(self, url, origin):
        (self.requests if url.startswith(f"{origin}/") else self.faults).append(url.removeprefix(origin))

    def reset(self):
        self.page.context.set_offline(False)
        self.page.unroute_all(behavior="ignoreErrors")
        self.page.evaluate("() => { localStorage.clear(); sessionStorage.clear(); }")
        self.faults.clear()
        self.requests.clear()

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def go(self, name):
        self.page.locator("#places").get_by_role("link", name=name).click()

    def open_chat(self, title):
        self.page.locator("#sessions").get_by_role("link", name=title).click()

    def look(self):
        """Have the page look for changes now, as it does every few seconds."""
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def send(self, text):
        self.draft.fill(text)
        self.draft.press("Enter")

    def say(self, text):
        """Send a message, wait for its turn to end, and return its round."""
        self.send(text)
        expect(self.draft).to_have_value("")
        expect(self.page.locator("#send")).to_be_visible()
        return self.rounds.last

    def holds(self, text):
        """Whether it is anywhere in the page, seen or not, or in what the browser stores for it."""
        return text in self.page.evaluate(_EVERYTHING)
