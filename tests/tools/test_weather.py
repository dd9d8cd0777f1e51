import httpx
import pytest

from jiyi.settings import Settings
from jiyi.tools import builtin_tools
from tests.loopback.server import Response


@pytest.fixture
def weather(call, meteo):
    return lambda city, days=None, **fields: call("get_weather", {"city": city, "days": days}, meteo=meteo, **fields)


def test_the_result_names_the_place_and_credits_the_source(weather, meteo):
    assert weather("郑州", 1)["data"] == {
        "place": "郑州",
        "region": "河南",
        "country": "中国",
        "now": {"time": "2026-06-01T14:00", "conditions": "多云", "code": 2, "temp_c": 21.5, "wind_kmh": 9.4},
        "days": [{"date": "2026-06-01", "conditions": "小雨", "code": 61, "min_c": 15, "max_c": 24, "precip_pct": 80}],
        "source": "Open-Meteo.com (CC BY 4.0)",
    }
    query = meteo.requests[-1].query
    assert (query["latitude"], query["longitude"], query["timezone"]) == ("34.76", "113.65", "auto")
    assert "apikey" not in query


@pytest.mark.parametrize(
    ("city", "place", "region"),
    [
        ("北京", "北京市", "北京市"),
        ("郑州市", "郑州", "河南"),
        ("广州", "广州市", "广东"),
        ("廣州", "广州市", "广东"),
        ("河南郑州", "郑州", "河南"),
        ("中国河南省郑州市金水区", "郑州", "河南"),
        ("河南 郑州", "郑州", "河南"),
        ("河南，郑州", "郑州", "河南"),
        ("郑州，河南", "郑州", "河南"),
        ("郑州 河南", "郑州", "河南"),
        ("北京，中国", "北京市", "北京市"),
        ("河南省", "郑州", "河南"),
        ("北京市朝阳区", "朝阳", "北京市"),
        ("朝阳区", "朝阳", "北京市"),
        ("朝阳", "朝阳市", "辽宁"),
        ("上海浦东新区", "上海", "上海市"),
        ("深圳南山", "深圳", "广东"),
        ("哈尔滨道里区", "哈尔滨", "黑龙江"),
        ("加拿大伦敦", "伦敦", "安大略"),
        ("德克萨斯州巴黎", "巴黎", "德克萨斯州"),
        ("美国德克萨斯州巴黎", "巴黎", "德克萨斯州"),
        ("日本东京都", "東京", "東京都"),
        ("东京", "東京", "東京都"),
        ("江苏东京", "东京", "江苏"),
        ("纽约", "紐約市", "纽约州"),
        ("伦敦", "倫敦", "英格兰"),
        ("英国伦敦", "倫敦", "英格兰"),
        ("萨尔茨堡", "薩爾茨堡", "萨尔茨堡"),
        ("悉尼", "Sydney", "New South Wales"),
        ("加拿大悉尼", "悉尼", "新斯科舍"),
        ("意大利佛罗伦萨", "Florence", "Tuscany"),
        ("Bombay", "Mumbai", "Maharashtra"),
        ("Bombay, NY", "Bombay", "New York"),
        ("郑州（Zhengzhou）", "郑州", "河南"),
        ("Hong Kong, China", "Hong Kong", None),
        (" paris ", "Paris", "Île-de-France"),
        ("Ｐａｒｉｓ", "Paris", "Île-de-France"),
        ("Paris, Texas", "Paris", "Texas"),
        ("Paris TX", "Paris", "Texas"),
        ("Paris, TX, USA", "Paris", "Texas"),
        ("London, UK", "London", "England"),
        ("London (Canada)", "London", "Ontario"),
        ("Zhengzhou, Henan Province", "Zhengzhou", "Henan"),
        ("New York City", "New York", "New York"),
        ("Frankfurt", "Frankfurt am Main", "Hesse"),
        ("Porto", "Porto", "Porto"),
        ("Xi'an", "Xi’an", "Shaanxi"),
        ("Mars, Pennsylvania", "Mars", "Pennsylvania"),
    ],
)
def test_the_place_meant_is_used(weather, city, place, region):
    data = weather(city)["data"]
    assert (data["place"], data["region"]) == (place, region)


@pytest.mark.parametrize(
    "city",
    ["火星", "Mars", "Marse", "哈尔", "火星基地", "Narnia", "Paris, Japan", "广东郑州", "New Narnia", "?", "a&b=\0"],
)
def test_a_place_with_no_match_gets_no_forecast(weather, meteo, city):
    assert weather(city)["error"]["code"] == "not_found"
    assert all(request.path == "/v1/search" for request in meteo.requests)


def test_a_city_is_found_by_another_name_but_a_village_is_not(weather, meteo):
    place = {"name": "Mumbai", "latitude": 19.07, "longitude": 72.88}
    meteo.faults["/v1/search"] = Response({"results": [place | {"population": 12_000_000}]})
    assert weather("Mumbadevi")["data"]["place"] == "Mumbai"
    meteo.faults["/v1/search"] = Response({"results": [place | {"population": 300}]})
    assert weather("Mumbadevi")["error"]["code"] == "not_found"


def test_no_more_spellings_are_tried_once_a_large_city_is_found(weather, meteo):
    weather("郑州")
    assert meteo.searches == ["郑州"]


def test_a_region_is_found_beyond_the_first_ten_namesakes(weather, meteo):
    meteo.places[:0] = [("巴黎|某地|法国", "Paris|Elsewhere|France", 1, 1, "UTC", 10)] * 15
    assert weather("Paris, Texas")["data"]["region"] == "Texas"


@pytest.mark.parametrize(("days", "count"), [(None, 3), ("7", 7), (0, 1), (400, 16)])
def test_days_are_held_to_what_the_service_has(weather, days, count):
    assert len(weather("Leeds", days)["data"]["days"]) == count


def test_conditions_are_in_the_language_of_the_name_and_odd_codes_are_not_guessed(weather, meteo):
    meteo.daily["weather_code"] = [75, 62, 42, None]
    assert [day["conditions"] for day in weather("Leeds", 4)["data"]["days"]] == [
        "heavy snow",
        "rain",
        *["unknown"] * 2,
    ]
    assert [day["conditions"] for day in weather("利兹", 4)["data"]["days"]] == ["大雪", "雨", "未知", "未知"]


def test_a_null_stays_null(weather, meteo):
    meteo.current["temperature_2m"] = None
    meteo.daily["precipitation_probability_max"] = [None]
    data = weather("Leeds")["data"]
    assert (data["now"]["temp_c"], data["days"][0]["precip_pct"], data["days"][0]["max_c"]) == (None, None, 24)


def test_nothing_but_nulls_is_no_data(weather, meteo):
    meteo.current = dict.fromkeys(meteo.current)
    meteo.daily = {name: [None] for name in meteo.daily}
    assert weather("Leeds")["error"]["code"] == "no_data"


@pytest.mark.parametrize("path", ["/v1/search", "/v1/forecast"])
@pytest.mark.parametrize(
    "fault",
    [
        Response(b'{"latitude":1,"current":Unexpected error while streaming data'),
        Response(b"\xff<html>Sign in to the network</html>"),
        Response([]),
        Response({"error": True, "reason": "Broken"}),
        Response({"results": "x", "current": {"temperature_2m": "warm"}}),
        Response(b"Bad gateway", 502),
    ],
)
def test_a_bad_reply_is_unavailable(weather, meteo, path, fault):
    meteo.faults[path] = fault
    assert weather("Leeds")["error"]["code"] == "unavailable"


def test_the_rate_limit_is_named_and_not_retried(weather, meteo):
    meteo.limit = 0
    assert weather("北京")["error"]["code"] == "rate_limited"
    assert len(meteo.requests) == 1


def test_no_network_is_said(call):
    error = call("get_weather", "郑州")["error"]
    assert error["code"] == "unavailable"
    assert "could not be reached" in error["message"]


def test_the_paid_key_is_sent_and_never_shown(weather, meteo):
    meteo.key = "right"
    assert weather("Leeds", weather_key="right")["ok"]
    assert "key *** is not valid" in weather("Leeds", weather_key="wrong")["error"]["message"]


def test_a_paid_key_selects_the_customer_hosts():
    hosts = []

    def answer(request):
        hosts.append(request.url.host)
        return httpx.Response(200, json={"results": [{"name": "Leeds", "latitude": 1, "longitude": 1}]})

    with httpx.Client(transport=httpx.MockTransport(answer)) as client:
        builtin_tools(Settings(weather_key="key"), client=client)[0].invoke("Leeds")
    assert hosts == ["customer-geocoding-api.open-meteo.com", "customer-api.open-meteo.com"]
