import json

import pytest
from playwright.sync_api import expect

from tests.server.page.tab import Tab


@pytest.mark.parametrize("address", ["/docs#key={key}", "/static/api.html"], ids=["the link", "a typed key"])
def test_a_first_call_is_made_with_the_key_and_nothing_leaves_the_server(browser, served, model, user, address):
    key = served.key_of(user.id)
    with browser.new_context() as context:
        tab = Tab(context, served.url)
        tab.page.goto(served.url + address.format(key=key))
        if "#" not in address:
            tab.page.get_by_label("Key").fill("wrong")
            tab.button("Open").click()
            expect(tab.page.get_by_role("alert")).to_contain_text("not known")
            tab.page.get_by_label("Key").fill(key)
            tab.button("Open").click()
        call = tab.page.locator(".opblock-post", has=tab.page.locator('[data-path="/api/chat"]'))
        call.locator(".opblock-summary-control").click()
        call.locator("textarea").fill(json.dumps({"text": "I live in Leeds."}))
        tab.button("Execute", call).click()
        expect(call.locator(".live-responses-table tbody .response-col_status")).to_have_text("200")
        assert key not in tab.page.url
    assert user.profile() == {"city": "Leeds"}
    assert tab.faults == []
