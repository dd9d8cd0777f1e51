"""A stand-in for Open-Meteo's geocoding and forecast services. Its weather is made up."""

from datetime import date, timedelta

from tests.loopback.server import Response, Server

# The Chinese and English name|region|country, then latitude, longitude, zone and population. Villages come first, as
# they have from the real service. A Chinese name is in one script or the other, or is missing.
PLACES = [
    ("北京|重庆市|中国", "Beijing|Chongqing|China", 30.73, 108.67, "Asia/Shanghai", None),
    ("朝阳|北京市|中国", "Chaoyang|Beijing|China", 39.92, 116.44, "Asia/Shanghai", None),
    ("火星|湖南|中国", "Huoxing|Hunan|China", 28.2, 113.03, "Asia/Shanghai", None),
    ("马尔斯|宾夕法尼亚州|美国", "Mars|Pennsylvania|United States", 40.7, -80.01, "America/New_York", 1_600),
    ("巴黎|德克萨斯州|美国", "Paris|Texas|United States", 33.66, -95.56, "America/Chicago", 25_000),
    ("伦敦|安大略|加拿大", "London|Ontario|Canada", 42.98, -81.23, "America/Toronto", 420_000),
    ("北京市|北京市|中国", "Beijing|Beijing|China", 39.91, 116.4, "Asia/Shanghai", 19_000_000),
    ("郑州|河南|中国", "Zhengzhou|Henan|China", 34.76, 113.65, "Asia/Shanghai", 4_300_000),
    ("上海|上海市|中国", "Shanghai|Shanghai|China", 31.22, 121.46, "Asia/Shanghai", 22_000_000),
    ("深圳|广东|中国", "Shenzhen|Guangdong|China", 22.55, 114.07, "Asia/Shanghai", 17_000_000),
    ("广州市|广东|中国", "Guangzhou|Guangdong|China", 23.12, 113.25, "Asia/Shanghai", 16_000_000),
    ("杭州|浙江|中国", "Hangzhou|Zhejiang|China", 30.29, 120.16, "Asia/Shanghai", 9_200_000),
    ("成都|四川|中国", "Chengdu|Sichuan|China", 30.67, 104.07, "Asia/Shanghai", 13_000_000),
    ("西安|陕西|中国", "Xi’an|Shaanxi|China", 34.26, 108.93, "Asia/Shanghai", 9_600_000),
    ("哈尔滨|黑龙江|中国", "Harbin|Heilongjiang|China", 45.75, 126.65, "Asia/Shanghai", 5_200_000),
    ("朝阳市|辽宁|中国", "Chaoyang|Liaoning|China", 41.57, 120.46, "Asia/Shanghai", 410_000),
    ("香港||香港", "Hong Kong||Hong Kong", 22.28, 114.17, "Asia/Hong_Kong", 7_400_000),
    ("東京|東京都|日本", "Tokyo|Tokyo|Japan", 35.69, 139.69, "Asia/Tokyo", 9_700_000),
    ("倫敦|英格兰|英国", "London|England|United Kingdom", 51.51, -0.13, "Europe/London", 9_000_000),
    ("利兹|英格兰|英国", "Leeds|England|United Kingdom", 53.8, -1.55, "Europe/London", 540_000),
    ("巴黎|法兰西岛|法国", "Paris|Île-de-France|France", 48.85, 2.35, "Europe/Paris", 2_100_000),
    ("马赛|普罗旺斯|法国", "Marseille|Provence|France", 43.3, 5.38, "Europe/Paris", 870_000),
    ("柏林|柏林|德国", "Berlin|Berlin|Germany", 52.52, 13.41, "Europe/Berlin", 3_400_000),
    ("法兰克福|黑森|德国", "Frankfurt am Main|Hesse|Germany", 50.12, 8.68, "Europe/Berlin", 650_000),
    ("波尔图|波尔图|葡萄牙", "Porto|Porto|Portugal", 41.15, -8.61, "Europe/Lisbon", 250_000),
    (
        "阿雷格里港|南大河州|巴西",
        "Porto Alegre|Rio Grande do Sul|Brazil",
        -30.03,
        -51.23,
        "America/Sao_Paulo",
        1_400_000,
    ),
    ("紐約市|纽约州|美国", "New York|New York|United States", 40.71, -74.01, "America/New_York", 8_800_000),
    ("东京|江苏|中国", "Dongjing|Jiangsu|China", 32.1, 120.2, "Asia/Shanghai", None),
    ("|纽约州|美国", "Bombay|New York|United States", 44.94, -74.57, "America/New_York", 1_300),
    ("孟買|马哈拉施特拉邦|印度", "Mumbai|Maharashtra|India", 19.07, 72.88, "Asia/Kolkata", 12_000_000),
    ("悉尼|新斯科舍|加拿大", "Sydney|Nova Scotia|Canada", 46.14, -60.18, "America/Glace_Bay", 106_000),
    ("雪梨|新南威尔士|澳大利亚", "Sydney|New South Wales|Australia", -33.87, 151.21, "Australia/Sydney", 5_200_000),
    ("|托斯卡纳|意大利", "Florence|Tuscany|Italy", 43.78, 11.25, "Europe/Rome", 370_000),
    ("薩爾茨堡|萨尔茨堡|奥地利", "Salzburg|Salzburg|Austria", 47.8, 13.04, "Europe/Vienna", 150_000),
]

# Each variable's unit, then its values: one for now, or a cycle for the days.
CURRENT = {"temperature_2m": ("°C", 21.5), "weather_code": ("wmo code", 2), "wind_speed_10m": ("km/h", 9.4)}
DAILY = {
    "weather_code": ("wmo code", [61, 0, 3]),
    "temperature_2m_max": ("°C", [24.0, 26.5, 22.1]),
    "temperature_2m_min": ("°C", [15.0, 16.2, 14.3]),
    "precipitation_probability_max": ("%", [80, 5, 30]),
}


def refusal(reason, status=400):
    return Response({"error": True, "reason": reason}, status)


class OpenMeteo(Server):
    """Serves both hosts. A test may change `current` and `daily`, or put a `Response` in `faults` under a path."""

    def __init__(self, *, key=None, limit=600, today=date(2026, 6, 1)):
        super().__init__()
        self.key, self.limit, self.today = key, limit, today
        self.places = list(PLACES)
        self.current = {name: value for name, (_, value) in CURRENT.items()}
        self.daily = {name: values for name, (_, values) in DAILY.items()}
        self.faults = {}

    @property
    def searches(self):
        return [request.query["name"] for request in self.requests if request.path == "/v1/search"]

    def respond(self, request):
        if request.path in self.faults:
            return self.faults[request.path]
        if len(self.requests) > self.limit:
            return refusal("Too many requests this minute.", 429)
        if self.key and request.query.get("apikey") != self.key:
            return refusal(f"The API key {request.query.get('apikey')} is not valid.")
        if request.path == "/v1/search":
            return self._search(request.query)
        if request.path == "/v1/forecast":
            return self._forecast(request.query)
        return refusal("Not Found", 404)

    def _search(self, query):
        count = int(query.get("count", 10))
        if "name" not in query or not 1 <= count <= 100:
            return refusal("A name, and a count from 1 to 100, are required.")
        asked, results = query["name"].casefold(), []
        for chinese, english, latitude, longitude, zone, population in self.places:
            name, region, country = (chinese if query.get("language") == "zh" else english).split("|")
            if name.casefold().startswith(asked) if len(asked) > 2 else len(asked) == 2 and name.casefold() == asked:
                place = {"name": name, "latitude": latitude, "longitude": longitude, "feature_code": "PPL"}
                optional = {"country": country, "admin1": region, "timezone": zone, "population": population}
                results.append(place | {field: value for field, value in optional.items() if value})
        return Response({"generationtime_ms": 0.5} | ({"results": results[:count]} if results else {}))

    def _forecast(self, query):
        current, daily = (query[part].split(",") if part in query else [] for part in ("current", "daily"))
        days = int(query.get("forecast_days", 7))
        if not (abs(float(query.get("latitude", "nan"))) <= 90 and abs(float(query.get("longitude", "nan"))) <= 180):
            return refusal("The coordinates are out of range.")
        if not (0 <= days <= 16 and set(current) <= set(CURRENT) and set(daily) <= set(DAILY)):
            return refusal("A variable or the number of days is not valid.")
        dates = [str(self.today + timedelta(day)) for day in range(days)]
        return Response(
            {
                "current_units": {name: CURRENT[name][0] for name in current},
                "current": {"time": f"{self.today}T14:00"} | {name: self.current[name] for name in current},
                "daily_units": {name: DAILY[name][0] for name in daily},
                "daily": {"time": dates} | {name: (self.daily[name] * days)[:days] for name in daily},
            }
        )
