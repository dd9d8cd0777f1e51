from datetime import UTC, datetime

import pytest


@pytest.mark.parametrize("arguments", ["", "now", {}, {"dummy": "x"}, {"timezone": None}, {"timezone": "local time"}])
def test_the_default_is_the_configured_zone(call, arguments):
    assert call("get_current_time", arguments)["data"] == {
        "date": "2026-06-01",
        "time": "14:00:00",
        "weekday": "Monday",
        "timezone": "Asia/Shanghai",
        "utc_offset": "+08:00",
    }


@pytest.mark.parametrize(
    ("offset", "names"),
    [
        (
            "+08:00",
            "asia/SHANGHAI|UTC+8|gmt + 08:00|＋８|东八区|北京时间|中国|郑州|郑州市|China Standard Time|香港|Beijing",
        ),
        ("+08:00", "河南南阳|中国香港|台灣|新加坡|Singapore|新疆|乌鲁木齐"),
        ("+09:00", "东京|東京|日本东京|Japan|日本标准时间|首尔|Korea|JST|Tokyo, Japan"),
        ("-04:00", "new york|America/New York|纽约时间|美东时间|Eastern Time|EST|美国纽约|Washington, D.C."),
        ("-07:00", "Pacific Time|太平洋时间|洛杉矶|San Francisco|US/Pacific|西七区|UTC−7"),
        ("-05:00", "Central Time|芝加哥"),
        ("+01:00", "London time|英国|the UK|伦敦"),
        ("+02:00", "Paris, France|德国|Central European Time"),
        ("+05:30", "India|印度|加尔各答|UTC+5:30|UTC+5.5|+0530"),
        ("-03:00", "São Paulo|sao paulo"),
        ("+00:00", "UTC|gmt|格林尼治标准时间|Greenwich Mean Time|Coordinated Universal Time|Iceland"),
    ],
)
def test_zones_are_found_by_name_without_the_network(call, offset, names):
    results = {name: call("get_current_time", {"timezone": name}) for name in names.split("|")}
    offsets = {name: result.get("data", {}).get("utc_offset") for name, result in results.items()}
    assert offsets == dict.fromkeys(results, offset)


def test_the_date_and_summer_time_are_the_zones_own(call):
    data = call("get_current_time", {"timezone": "纽约"}, now=datetime(2026, 1, 1, 2, tzinfo=UTC))["data"]
    assert (data["date"], data["time"], data["weekday"]) == ("2025-12-31", "21:00:00", "Wednesday")


@pytest.mark.parametrize(("country", "several"), [("美国", True), ("Russia", True), ("China", False), ("德国", False)])
def test_a_country_with_several_zones_says_so(call, country, several):
    assert ("note" in call("get_current_time", {"timezone": country})["data"]) == several


def test_other_towns_are_looked_up(call, meteo):
    data = call("get_current_time", {"timezone": "Paris, Texas"}, meteo=meteo)["data"]
    assert (data["timezone"], data["region"]) == ("America/Chicago", "Texas")


@pytest.mark.parametrize("name", ["火星", "Narnia", "UTC+99", "Asia/Nowhere", "../zone", "东区"])
def test_an_unknown_zone_is_not_replaced_by_the_default(call, meteo, name):
    assert call("get_current_time", {"timezone": name}, meteo=meteo)["error"]["code"] == "not_found"
