"""After a stop, a reload or an outage, the page says what really happened."""

import re

import pytest
from playwright.sync_api import expect

from jiyi.memory.user import handle_of
from jiyi.plans import list_plans
from tests.loopback.model import call, refusal
from tests.plans.jobs import JOB, plan, step
from tests.server.page.tab import gate, looked_up, sent
from tests.server.serving import said, until

CUTTABLE = """() => {
    const [line, real] = [new AbortController(), fetch];
    window.cut = () => line.abort(new TypeError("The connection broke."));
    window.fetch = (url, init) => real(url, url.startsWith("api/chat") ? {...init, signal: line.signal} : init);
}"""
"""A browser that is taken offline keeps the streams that are open."""


def find(word, **fields):
    return step(word, title=f"Find {word}", word=word, **fields)


def mail(**fields):
    return step("mail", "send_mail", title="Tell Lan", to="lan", **fields)


def states(within):
    return within.locator(".state").evaluate_all("signs => signs.map((sign) => sign.ariaLabel)")


def test_after_a_reload_a_confirmed_call_is_running_and_its_yes_reaches_no_other(open_tab, model):
    model.script += [call("send_mail", to="slow"), call("send_mail", to="eve")]
    tab = open_tab()
    tab.button("Confirm", tab.say("Mail them both.")).click()
    until(lambda: sent)
    tab.page.reload()
    expect(tab.rounds.last).to_contain_text("Still running: send_mail.")
    expect(tab.button("Ask again")).to_have_count(0)
    tab.send("yes")  # It waits its turn, and by then the second call is asking.
    expect(tab.draft).to_have_value("")
    gate.set()
    expect(tab.rounds.last).to_contain_text("no longer waiting")
    assert sent == ["slow"]


def test_the_second_half_of_a_double_click_does_not_confirm_the_next_call(open_tab, model):
    model.script += [call("send_mail", to="lan"), call("send_mail", to="eve")]
    tab = open_tab()
    tab.button("Confirm", tab.say("Mail them both.")).click()
    tab.button("Confirm", tab.page.locator(".consent", has_text="eve")).hover()
    tab.page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)
    tab.button("Cancel").click()
    expect(tab.page.locator("[data-message].question")).to_have_text(["Mail them both.", "yes", "no"])
    assert sent == ["lan"]


def test_a_confirmed_call_that_a_crash_cut_off_has_an_unknown_outcome(open_tab, model, user):
    model.script.append(call("send_mail", to="lan"))
    tab = open_tab()
    tab.say("Mail Lan.")
    user.add(said("yes"), user.sessions()[0])
    with handle_of(user).write() as rows:
        rows.pending_calls.claim(*rows.pending_calls.all())
    tab.look()
    expect(tab.rounds.last.locator(".calls")).to_contain_text("Outcome unknown")
    tab.button("Ask again").click()
    expect(tab.rounds.last).to_contain_text("I will not run it again")
    assert sent == []


@pytest.mark.parametrize("how", ["stop", "reload"])
def test_a_tool_that_was_running_is_shown_with_its_result(open_tab, model, how):
    model.script.append(call("look_up", word="slow"))
    tab = open_tab()
    tab.send("Look it up.")
    expect(tab.page.locator(".calls .running")).to_be_visible()
    tab.button("Stop").click() if how == "stop" else tab.page.reload()
    expect(tab.rounds).to_contain_text([re.compile("Still running|still being answered")])
    gate.set()
    expect(tab.page.locator(".answer")).to_contain_text("slow is in the book")
    assert (states(tab.page.locator(".calls")), looked_up) == (["Done"], ["slow"])


def test_a_call_is_still_shown_when_the_model_then_fails(open_tab, model):
    model.script += [call("look_up", word="fast"), refusal(400, "Grumpy.")]
    tab = open_tab()
    expect(tab.say("Look it up.")).to_contain_text("Grumpy")
    tab.page.reload()
    expect(tab.page.locator(".calls .done")).to_be_visible()


def test_a_stopped_plan_keeps_its_running_step_and_is_continued_as_one_plan(open_tab, model):
    both = {"id": "find", "title": "Find both", "steps": [find("fast"), find("slow")]}
    model.script.append(plan(both, mail(after=["find"])))
    tab = open_tab()
    drawn = tab.page.locator(".margin > .plan")
    tab.send(JOB)
    expect(drawn).to_contain_text("Running · 1 of 3 steps")
    expect(drawn.locator(".tree .tree .words")).to_have_text(["Find fast", "Find slow"])
    assert states(drawn) == ["Running", "Done", "Running", "Not run"]
    tab.button("Stop").click()
    expect(tab.rounds).to_contain_text(["Still running: look_up."])
    gate.set()
    expect(drawn).to_contain_text("Paused · 2 of 3 steps")
    tab.page.reload()
    tab.button("Continue the plan").click()
    tab.button("Confirm").click()
    expect(drawn).to_contain_text(["Done · 3 of 3 steps"])
    assert (drawn.count(), sorted(looked_up), sent) == (1, ["fast", "slow"], ["lan"])


def test_a_continued_plan_is_stopped_like_any_turn(open_tab, model):
    again = step("again", after=["slow"], word="slow")
    model.script.append(plan(find("slow"), again, find("fast", after=["again"])))
    tab = open_tab()
    tab.send(JOB)
    for done in (1, 2):
        expect(tab.rounds.last.locator(".plan")).to_contain_text(f"Running · {done - 1} of 3 steps")
        until(lambda done=done: len(looked_up) == done)
        tab.button("Stop").click()
        expect(tab.rounds.last).to_contain_text("Still running: look_up.")
        gate.set()
        expect(tab.page.locator(".plan")).to_contain_text([f"Paused · {done} of 3 steps"])
        gate.clear()
        assert looked_up == ["slow"] * done
        tab.button("Continue the plan").click()
    expect(tab.page.locator(".plan")).to_contain_text(["Done · 3 of 3 steps"])


def test_a_plan_whose_server_is_lost_is_not_shown_as_running(open_tab, model):
    model.script.append(plan(find("slow"), find("fast", after=["slow"])))
    tab = open_tab()
    tab.page.evaluate(CUTTABLE)
    tab.send(JOB)
    expect(tab.page.locator(".plan .running")).to_be_visible()
    tab.page.context.set_offline(True)
    tab.page.evaluate("cut()")
    expect(tab.page.locator(".plan")).to_contain_text("Find slowOutcome unknown")
    gate.set()
    tab.page.context.set_offline(False)
    tab.look()
    expect(tab.page.locator(".plan")).to_contain_text("Paused · 1 of 2 steps")


def test_a_plan_shows_at_once_that_it_is_cancelled_whether_it_runs_waits_or_has_failed(open_tab, model, user):
    tab = open_tab()
    plans = {
        "Running": [plan(find("slow"), find("fast", after=["slow"]))],
        "Waiting for your yes": [plan(mail())],
        "Failed": [plan(find("broken")), '{"steps": []}'],
    }
    for status, script in plans.items():
        model.script += script
        tab.send(JOB)
        drawn = tab.rounds.last.locator(".plan")
        expect(drawn).to_contain_text(status)
        until(lambda: looked_up)
        tab.button("Cancel the plan").click()
        expect(drawn).to_contain_text("Cancelled")
        gate.set()
        expect(tab.page.locator("#send")).to_be_visible()
        expect(tab.page.locator(".consent, .steer")).to_have_count(0)
    assert ({one.status for one in list_plans(user)}, looked_up, sent) == ({"cancelled"}, ["slow", "broken"], [])


def test_a_chat_shows_its_own_plan_however_many_came_later_and_a_step_that_a_crash_cut_off(open_tab, model, user):
    model.script.append(plan(mail()))
    tab = open_tab()
    tab.say(JOB)
    with handle_of(user).write() as rows:
        (row,) = rows.plans.all()
        rows.plans.update(
            row.id, status="running", body=row.body | {"steps": [row.body["steps"][0] | {"state": "running"}]}
        )
        later = {"session_id": rows.sessions.open("other").id, "made_at": row.made_at, "updated_at": row.made_at}
        for _ in range(60):
            rows.plans.add(**later, status="done", is_open=False, body=row.body | {"messages": []})
    tab.page.reload()
    expect(tab.page.locator(".plan")).to_contain_text("Paused · 0 of 1 stepTell LanOutcome unknown")
    expect(tab.button("Continue the plan")).to_be_visible()
    expect(tab.button("Ask again")).to_have_count(0)


def test_a_server_that_hangs_gets_a_banner_and_one_that_comes_back_with_another_model_its_tag(open_tab, user):
    tab = open_tab(color_scheme="light")  # A clock cannot be taken out of the usual browser again.
    tab.page.clock.install()
    tab.page.reload()
    expect(tab.page.locator(".welcome")).to_be_visible()
    me = tab.page.evaluate("import('./static/state.js').then((module) => module.state.me)")
    tab.page.route("**/api/**", lambda route: None)
    tab.send("Are you there?")
    expect(tab.page.locator(".writing")).to_be_visible()
    tab.page.clock.run_for(16_000)
    expect(tab.page.locator("#problem")).to_contain_text("not answering")
    expect(tab.page.locator(".writing")).to_have_count(0)

    tab.page.route("**/api/**", lambda route: route.continue_())
    tab.page.route("**/api/me?*", lambda route: route.fulfill(json=me | {"model": "another"}))
    tab.page.clock.run_for(16_000)
    expect(tab.page.locator("#model")).to_have_text("another")
    expect(tab.page.locator("#problem")).to_be_empty()
    tab.button("Send again").click()
    expect(tab.page.locator("[data-message]")).to_have_text(["Are you there?", "OK."])
