import pytest
from currency_converter import CurrencyConverter

from jiyi.text.currencies import currency_code, find_currencies
from tests.loopback.server import Response


@pytest.fixture
def convert(call, frankfurter):
    def convert(amount, base, quote, service=frankfurter):
        arguments = {"amount": amount, "from_currency": base, "to_currency": quote}
        return call("convert_currency", arguments, frankfurter=service)

    return convert


@pytest.fixture(scope="module")
def history():
    return CurrencyConverter()


def test_a_live_rate_comes_with_its_date_and_source(convert, frankfurter):
    assert convert(100, "美元", "rmb")["data"] == {
        "amount": 100,
        "from": "USD",
        "to": "CNY",
        "result": 710,
        "rate": 7.1,
        "date": "2026-06-01",
        "source": "Frankfurter",
    }
    assert [request.query for request in frankfurter.requests] == [{"base": "USD", "quotes": "CNY"}]


@pytest.mark.parametrize(("base", "quote"), [("IDR", "USD"), ("VND", "CNY"), ("IRR", "KWD"), ("KRW", "GBP")])
def test_a_weak_currency_is_converted_as_precisely_as_a_strong_one(convert, frankfurter, base, quote):
    exact = 10**10 * frankfurter.per_dollar[quote] / frankfurter.per_dollar[base]
    data = convert(10**10, base, quote)["data"]
    assert (data["result"], data["source"]) == (pytest.approx(exact, rel=1e-4), "Frankfurter")


def test_without_the_inverse_rate_only_one_with_enough_digits_is_used(convert, frankfurter):
    respond = frankfurter.respond
    frankfurter.respond = lambda request: Response([]) if request.query["base"] == "USD" else respond(request)
    assert convert(32, "TWD", "USD")["data"]["result"] == 1
    assert convert(1, "IDR", "USD")["data"]["source"] == "ECB (bundled)"
    assert convert(1, "VND", "USD")["error"]["code"] == "no_data"


def test_an_old_rate_gives_its_age(convert, frankfurter):
    frankfurter.day = "2026-05-01"
    data = convert(1, "USD", "TWD")["data"]
    assert (data["date"], data["note"]) == ("2026-05-01", "This rate is 31 days old.")


@pytest.mark.parametrize(
    "fault",
    [
        Response([]),
        Response({"status": 422, "message": "invalid"}, 422),
        Response(b"Slow down", 429),
        Response(b"<html>"),
        Response([{"date": "2026-06-01", "base": "USD", "quote": "CNY", "rate": 0}]),
        Response([{"date": "2026-06-01", "base": "EUR", "quote": "CNY", "rate": 8}]),
        None,
    ],
)
def test_the_bundled_rates_stand_in_with_their_own_date(convert, frankfurter, history, fault):
    frankfurter.fault = fault
    data = convert(100, "usd", "cny", frankfurter if fault else None)["data"]
    assert (data["source"], data["date"]) == ("ECB (bundled)", str(history.bounds["CNY"].last_date))
    assert data["result"] == pytest.approx(history.convert(100, "USD", "CNY"), abs=0.005)


@pytest.mark.parametrize(
    ("base", "quote", "missing"), [("卢布", "USD", "RUB"), ("USD", "RUB", "RUB"), ("MOP", "$", "MOP")]
)
def test_a_currency_with_no_current_rate_is_refused(convert, frankfurter, base, quote, missing):
    for service in (frankfurter, None):
        error = convert(1, base, quote, service)["error"]
        assert error["code"] == "no_data"
        assert f"no current rate for {missing}" in error["message"]


@pytest.mark.parametrize("name", ["bitcoin", "XYZ", "DEM", "Martian dollars", "USD/EUR"])
def test_an_unknown_currency_is_refused_without_a_request(convert, frankfurter, name):
    assert convert(1, name, "USD")["error"]["code"] == "not_found"
    assert not frankfurter.requests


def test_a_currency_converts_to_itself(convert):
    assert convert(5, "台币", "TWD", None)["data"]["result"] == 5


@pytest.mark.parametrize(("amount", "result"), [("1,000", 7100), ("１０", 71), (0, 0), (0.15, 1.07), (0.0001, 0.00071)])
def test_amounts_are_read_and_rounded_as_money(convert, amount, result):
    assert convert(amount, "USD", "CNY")["data"]["result"] == result


@pytest.mark.parametrize("amount", ["lots", "1,5", float("nan"), float("inf"), 1e300, True, None])
def test_a_bad_amount_is_refused(convert, amount):
    assert convert(amount, "USD", "CNY")["error"]["code"] == "invalid_input"


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("USD", "美元|美金|usd|ＵＳＤ|Dollars|$|US  dollars|US dollars (USD)"),
        ("CNY", "人民币|人民幣|RMB|yuan|元|￥|Chinese Yuan"),
        ("JPY", "日元|日圓|yen|Japanese yen"),
        ("EUR", "欧元|euros|€"),
        ("CAD", "加元|Canadian dollars|CA$"),
        ("SEK", "瑞典克朗|Swedish kronor"),
    ],
)
def test_currencies_are_known_by_their_everyday_names(code, names):
    assert {name: currency_code(name) for name in names.split("|")} == dict.fromkeys(names.split("|"), code)


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("50歐元能换多少日圓？", [("歐元", "EUR"), ("日圓", "JPY")]),
        ("五百块钱人民币是多少刀", [("块钱人民币", "CNY"), ("刀", "USD")]),
        ("100元港币换成美元", [("元港币", "HKD"), ("美元", "USD")]),
        ("Straße: HK$20 in Canadian dollars", [("HK$", "HKD"), ("Canadian dollars", "CAD")]),
        ("100usd to try", [("usd", "USD"), ("try", "TRY")]),
        ("How many won is €5?", [("won", "KRW"), ("€", "EUR")]),
        ("Is 20 pounds enough in euros?", [("pounds", "GBP"), ("euros", "EUR")]),
        ("I want to try spending all 5 euros", [("euros", "EUR")]),
        ("2 pounds of tea cost 5 euros", [("euros", "EUR")]),
        ("30块能换几美元", [("块", "CNY"), ("美元", "USD")]),
        ("我有100元想换成美元", [("元", "CNY"), ("美元", "USD")]),
        ("pounds to yen", [("pounds", "GBP"), ("yen", "JPY")]),
        ("TRY to usd", [("TRY", "TRY"), ("usd", "USD")]),
        ("Try to pay in euros", [("euros", "EUR")]),
        ("We won 3 pounds of flour in Europe, and that is all", []),
        ("元旦我们一块去欧洲，吃一块蛋糕", []),
    ],
)
def test_mentions_are_found_where_they_stand(text, mentions):
    assert [(text[found.start : found.end], found.code) for found in find_currencies(text)] == mentions
