"""Plays the model-labelled conversations in conversations/.

A line is `turn | turn | last turn => expectations`. Expectations, parted by `;`, are about the last turn:

    text        the reply holds it          !text   the reply does not
    ?           the model does not know     .       it only acknowledges
    tool(a, b)  a call with these arguments. A line with none expects no call. `calculate` names the result.
"""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from langchain_core.messages import HumanMessage

from jiyi.offline import OfflineModel
from jiyi.settings import Settings
from jiyi.text import fold
from jiyi.tools import builtin_tools

NOW = datetime(2026, 6, 1, 6, 0, tzinfo=UTC)
CALL = re.compile(r"(weather|time|convert|calculate)\(.*\)")
UNKNOWN = re.compile("不知道|don't know")


@dataclass
class Conversation:
    turns: list
    expectations: list

    def __str__(self):
        return " | ".join(self.turns)

    def faults(self, reply, calls):
        wanted = sorted(fold(each) for each in self.expectations if CALL.fullmatch(each))
        if wanted != sorted(map(fold, calls)):
            yield f"called {calls}"
        for each in self.expectations:
            if not CALL.fullmatch(each) and not holds(each, fold(reply)):
                yield f"{each!r} fails on {reply!r}"


def holds(expectation, reply):
    if expectation == "?":
        return UNKNOWN.search(reply)
    if expectation == ".":
        return len(reply) < 70 and not UNKNOWN.search(reply)
    return fold(expectation.removeprefix("!")) not in reply if expectation[0] == "!" else fold(expectation) in reply


def conversations(path):
    lines = (Path(__file__).parent / "conversations" / path).read_text(encoding="utf-8").splitlines()
    cases = (line.split(" => ") for line in lines if line and not line.startswith("#"))
    return [Conversation(turns.split(" | "), expected.split("; ")) for turns, expected in cases]


def tools_at(weather, rates):
    settings = Settings(
        weather_url=weather.url, geocoding_url=weather.url, rates_url=rates.url, time_zone="Asia/Shanghai"
    )
    return {tool.name: tool for tool in builtin_tools(settings, clock=lambda: NOW)}


def shown(name, args, result):
    if name == "calculate":
        return f"calculate({json.loads(result).get('data', {}).get('result', 'error')})"
    if name == "convert_currency":
        return f"convert({args['amount']:.10g}, {args['from_currency']}, {args['to_currency']})"
    return f"weather({args['city']})" if name == "get_weather" else f"time({args.get('timezone', '')})"


def play(turns, tools, messages=()):
    """The last turn's reply and calls, with the whole conversation as plain messages."""
    model, messages = OfflineModel().bind_tools(list(tools.values())), list(messages)
    for turn in turns:
        messages.append(HumanMessage(turn))
        reply, calls = model.invoke(messages), []
        if reply.tool_calls:
            messages.append(reply)
            for call in reply.tool_calls:
                messages.append(tools[call["name"]].invoke(call))
                calls.append(shown(call["name"], call["args"], messages[-1].text))
            reply = model.invoke(messages)
        messages.append(reply)
    return reply.text, calls
