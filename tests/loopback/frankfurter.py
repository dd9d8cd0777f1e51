"""A stand-in for Frankfurter. Its rates are made up."""

from datetime import date

from tests.loopback.server import Response, Server

PER_DOLLAR = {"USD": 1, "CNY": 7.1, "EUR": 0.9, "GBP": 0.8, "JPY": 150, "HKD": 7.8, "KRW": 1400, "TWD": 32}
PER_DOLLAR |= {"IDR": 16_750, "VND": 26_300, "IRR": 1_050_000, "KWD": 0.307}
WITHOUT_DATA = {"RUB", "KPW"}


def _rounded(rate):
    return round(rate, 5) if rate < 1 else float(f"{rate:.5g}")


class Frankfurter(Server):
    """A test may change `per_dollar` and `day`, or set `fault` to the `Response` that every request gets."""

    def __init__(self, *, day=date(2026, 6, 1)):
        super().__init__()
        self.day = day
        self.per_dollar = dict(PER_DOLLAR)
        self.fault = None

    def respond(self, request):
        if self.fault:
            return self.fault
        if request.path != "/v2/rates":
            return Response({"status": 404, "message": "not found"}, 404)
        rates = self.per_dollar
        base = request.query.get("base", "EUR")
        quotes = request.query["quotes"].split(",") if "quotes" in request.query else list(rates)
        unknown = (set(request.query) - {"base", "quotes"}) | ({base, *quotes} - {*rates, *WITHOUT_DATA})
        if unknown:
            return Response({"status": 422, "message": f"invalid: {', '.join(sorted(unknown))}"}, 422)
        return Response(
            [
                {
                    "date": str(self.day),
                    "base": base,
                    "quote": quote,
                    "rate": _rounded(rates[quote] / rates[base]),
                }
                for quote in quotes
                if base in rates and quote in rates
            ]
        )
