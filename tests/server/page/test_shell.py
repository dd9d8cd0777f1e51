import re

from playwright.sync_api import expect

from jiyi.server.files import PAGE
from tests.loopback.model import call, refusal
from tests.server.serving import ADMIN, everything_in, said

SIDEWAYS = """() => [document.documentElement, ...document.querySelectorAll("#main, .scroller, .foot, dialog")]
    .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.id || box.tagName)"""
TOO_SMALL = """() => [...document.querySelectorAll("a, button, summary, select, input")]
    .filter((one) => one.checkVisibility({visibilityProperty: true}))
    .filter((one) => Math.min(one.offsetWidth, one.offsetHeight) < 44).map((one) => one.outerHTML.slice(0, 100))"""
BRIGHTNESS = "() => Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"


def test_the_key_leaves_the_address_and_is_asked_for_when_it_is_missing_or_refused(open_tab, served, user):
    user.add(said("Quillon."))
    tab, key = open_tab(key=""), served.key_of(user.id)
    box = tab.page.get_by_label("Key", exact=True)
    for wrong in ("wrong", "密钥"):
        box.fill(wrong)
        box.press("Enter")
        expect(tab.page.get_by_role("alert")).to_contain_text("refused")
    tab.page.goto(f"{served.url}/?{user.id}#key={key}")
    expect(tab.page.locator("#sessions")).to_contain_text("Quillon")
    assert key not in tab.page.url and tab.page.evaluate("localStorage.length") == 0
    tab.page.reload()
    tab.button("Sign out").click()
    assert not tab.holds(key) and not tab.holds("Quillon")

    box.fill(key)
    tab.page.get_by_label("Keep it on this device").check()
    box.press("Enter")
    expect(tab.page.locator("#sessions")).to_contain_text("Quillon")
    assert key in tab.page.evaluate("JSON.stringify({...localStorage})")


def test_the_admin_picks_a_user_and_nothing_of_the_last_one_stays(open_tab, served, user):
    user.add(said("I live in Quillon."))
    served.memory.guest("walk-in").add(said("Passing by."), "walk-in")
    tab = open_tab(key=ADMIN)

    def pick(typed):
        tab.page.locator("#who button").click()
        tab.dialog.get_by_role("textbox").fill(typed)
        return tab.dialog.locator(".row").last

    pick(user.id).click()
    expect(tab.page.locator("#sessions")).to_contain_text("Quillon")
    pick("walk").click()
    expect(tab.page.locator(".question")).to_have_text("Passing by.")
    assert not tab.holds("Quillon")
    pick("小明 & co")
    tab.page.keyboard.press("Enter")
    tab.page.reload()
    tab.say("Hello.")
    assert everything_in(served.memory.user("小明 & co")) == [["Hello.", "OK."]]


def test_everything_is_within_reach_of_the_keyboard(open_tab, user):
    tab = open_tab()
    keyboard = tab.page.keyboard
    expect(tab.draft).to_be_focused()
    keyboard.type("One")
    keyboard.press("Shift+Enter")
    keyboard.type("two\n")
    expect(tab.page.locator("[data-message].answer")).to_have_text("OK.")
    assert everything_in(user) == [["One\ntwo", "OK."]]

    keyboard.press("ControlOrMeta+k")
    expect(tab.page.get_by_role("searchbox")).to_be_focused()
    keyboard.press("Tab")
    keyboard.press("Enter")
    keyboard.type("I am allergic to peanuts.\n")
    expect(tab.page.locator(".entry")).to_be_focused()
    for key in ("Tab", "Tab", "Enter"):
        keyboard.press(key)
    expect(tab.button("Cancel")).to_be_focused()
    expect(tab.button("Forget")).to_be_enabled()
    keyboard.press("Tab")
    keyboard.press("Enter")
    expect(tab.page.get_by_text("No facts yet.")).to_be_visible()
    expect(tab.page.get_by_role("searchbox")).to_be_focused()
    keyboard.press("ControlOrMeta+Shift+O")
    expect(tab.page.locator(".welcome")).to_be_visible()
    expect(tab.draft).to_be_focused()


def test_an_enter_that_picks_a_chinese_word_does_not_send(open_tab, user):
    tab = open_tab()
    expect(tab.page.locator(".welcome")).to_be_visible()
    devtools = tab.page.context.new_cdp_session(tab.page)
    devtools.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    devtools.send("Input.insertText", {"text": "你好"})
    # Safari's Enter comes after the composition has ended.
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    expect(tab.draft).to_have_value("你好")
    tab.draft.press("Enter")
    expect(tab.page.locator("[data-message]")).to_have_text(["你好", "OK."])


def test_the_language_and_the_theme_follow_the_browser_until_they_are_switched(open_tab):
    tab = open_tab(locale="zh-TW", color_scheme="dark")
    expect(tab.page.locator("#title")).to_have_text("新对话")
    assert tab.page.evaluate(BRIGHTNESS) < 50
    tab.button("English").click()
    tab.page.locator("#theme").click()
    for _ in range(2):
        expect(tab.page.locator(".welcome h2")).to_have_text("Tell me once.")
        expect(tab.page.locator("html")).to_have_attribute("lang", "en")
        assert tab.page.evaluate(BRIGHTNESS) > 200
        tab.page.reload()
    with tab.page.expect_request("**/api/chat*") as sent:
        tab.send("Hello")
    assert sent.value.header_value("accept-language") == "en"  # The page's, and not the browser's.


def test_nothing_scrolls_sideways_on_a_phone(open_tab, model, user):
    long = "x" * 300
    user.remember(long)
    model.script += [f"{long}\n```\n{long}\n```\n|{long}|b|\n|-|-|\n|1|2|", call("send_mail", to=long)]
    tab = open_tab(viewport={"width": 320, "height": 640}, has_touch=True)
    tab.say(long)
    notes = tab.say("Mail it.").locator(".calls")
    expect(notes).to_be_hidden()
    tab.rounds.last.locator(".gist summary").tap()
    notes.locator("summary").tap()
    assert tab.page.evaluate(SIDEWAYS) == []
    for view, button in (("Memory", "Forget this fact"), ("Import and export", "Forget everything")):
        tab.button("Open the menu").tap()
        tab.go(view)
        tab.button(button).tap()
        expect(tab.page.locator("#side")).to_be_hidden()
        assert tab.page.evaluate(SIDEWAYS) == []
        tab.button("Cancel", tab.dialog).tap()


def test_a_phone_held_sideways_shows_the_chats_and_a_finger_can_hit_everything(open_tab, model, user):
    user.add(said("I live in Leeds."), "old")
    model.script += [call("look_up", word="Leeds"), call("send_mail", to="lan")]
    tab = open_tab(viewport={"width": 844, "height": 340}, has_touch=True, is_mobile=True)
    expect(tab.say("Where do I live? Mail Lan.").locator(".calls")).to_be_visible()
    assert tab.page.evaluate(TOO_SMALL) == []
    tab.button("Open the menu").tap()
    for chat in tab.page.locator("#sessions a").all():
        expect(chat).to_be_in_viewport(ratio=0.99)
    assert tab.page.evaluate(TOO_SMALL) == []
    tab.go("Memory")
    tab.page.get_by_role("searchbox").fill("Leeds")
    expect(tab.page.locator(".quoted")).to_be_visible()
    assert tab.page.evaluate(TOO_SMALL) == tab.page.evaluate(SIDEWAYS) == []


def test_on_the_chinese_page_errors_and_warnings_are_chinese_whatever_was_typed(open_tab, model):
    model.script.append(refusal(400, "Grumpy."))
    tab = open_tab()
    tab.button("中文").click()
    last = tab.say("My password is hunter2x9.")
    for _ in range(2):
        expect(last.locator(".notice.failed")).to_have_text(re.compile("^模型没有给出回答。.*拒绝.*Grumpy"))
        expect(last.locator(".warning")).to_contain_text("密码")
        tab.page.reload()


def test_both_languages_have_every_phrase_with_the_same_slots():
    def phrases(language):
        lines = re.findall(r'^  "?([\w.]+)"?:(.*)', (PAGE / f"words/{language}.js").read_text("utf-8"), re.MULTILINE)
        return {name: set(re.findall(r"\{\w+\}", text)) for name, text in lines}

    source = "".join(file.read_text("utf-8") for file in (PAGE / "index.html", *PAGE.rglob("*.js")))
    used = set(re.findall(r'(?:\bt\(|data-(?:text|label|name|hint)=)"([\w.]+)"', source))
    assert phrases("en") == phrases("zh")
    assert used and used <= phrases("en").keys()
    assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser", source)
