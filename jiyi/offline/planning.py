"""Which tools a message asks for."""

from dataclasses import dataclass, replace

from jiyi.offline.number_requests import calculation_requests, exchange_requests
from jiyi.offline.place_requests import clock_requests, weather_requests
from jiyi.offline.prompt import Prompt, Round
from jiyi.offline.request import Setting
from jiyi.offline.results import outcomes
from jiyi.text.requests.clauses import Clause, clauses
from jiyi.tools.wording import CALCULATE, Request

_READERS = (weather_requests, clock_requests, exchange_requests, calculation_requests)
_FOLLOWED_ROUNDS = 4
_MOST_REQUESTS = 8


@dataclass(frozen=True, slots=True)
class Plan:
    """`rest` holds the clauses that ask nothing of a tool."""

    requests: list[Request]
    rest: list[Clause]


def plan(prompt: Prompt, home: str | None) -> Plan:
    """Earlier rounds are read again from their text, since a plain history keeps no tool calls."""
    last, result = Plan([], []), None
    cities: tuple[str, ...] = ()
    for each in (*prompt.window[-_FOLLOWED_ROUNDS:], prompt.current):
        last = _plan_round(each, Setting(home, last.requests, _stated(last.rest), False, cities, result))
        cities += tuple(request.args["city"] for request in last.requests if "city" in request.args)
        sums = [outcome.data for outcome in outcomes(each) if outcome.tool == CALCULATE]
        result = str(sums[-1]["result"]) if sums and "result" in sums[-1] else None
    return last


def _stated(rest: list[Clause]) -> list[str]:
    return [clause.plain for clause in rest if clause.mood != "question"][-3:]


def _plan_round(current: Round, setting: Setting) -> Plan:
    requests: list[Request] = []
    rest: list[Clause] = []
    for clause in clauses(current.gist):
        found = [request for reader in _READERS for request in reader(clause, setting)]
        for request in found:  # "…, and will it rain?" says more of a request, and is not another
            same = next((at for at, each in enumerate(requests) if _repeats(request, each)), len(requests))
            requests[same : same + 1] = [request]
        rest += [] if found else [clause]
        if requests or clause.mood != "question":
            earlier = requests or setting.earlier
            setting = replace(setting, earlier=earlier[-_MOST_REQUESTS:], stated=_stated(rest), same_message=True)
    return Plan(requests[:_MOST_REQUESTS], rest)


def _repeats(request: Request, earlier: Request) -> bool:
    return (request.tool, request.args, request.days) == (earlier.tool, earlier.args, earlier.days)
