"""Tools that keep a record of their runs, and short ways to write what a planner replies."""

import json
import threading

from jiyi.tools.results import ToolError

JOB = "Look up a, then look up b, and then send me the result."


def step(id, tool="look_up", after=(), title=None, **args):
    args = args or ({"key": id} if tool == "look_up" else {})
    return {"id": id, "title": title or f"Step {id}", "tool": tool, "args": args, "after": list(after)}


def plan(*steps, missing=(), **goal):
    return json.dumps({"goal": {"task": "The job", **goal}, "missing": list(missing), "steps": list(steps)})


def states(found):
    return {one.id: one.state for one in found.steps}


def is_planning(body):
    return body["messages"][0]["content"].startswith("You plan how")


def given(model, index=-1):
    """The data of one of the planner's calls."""
    return json.loads([body for body in model.turns if is_planning(body)][index]["messages"][1]["content"])


class Desk:
    """`during` maps a key to what happens while it is being looked up, and `values` to what is found."""

    def __init__(self):
        self.looked_up, self.sent, self.during, self.values, self.broken = [], [], {}, {}, set()

        def look_up(key: str) -> dict:
            """Look a key up."""
            self.looked_up.append(key)
            self.during.get(key, lambda: None)()
            if key in self.broken:
                raise ToolError("not_found", f"There is no {key}.")
            return self.values.get(key, {"value": key.upper()})

        def send(text: str) -> str:
            """Send a text."""
            self.sent.append(text)
            return "sent"

        send.metadata = {"confirm": True}
        self.tools = [look_up, send]

    def stall(self, key):
        """Return an event that is set once the look-up has begun, and one that lets it end."""
        begun, go = threading.Event(), threading.Event()
        self.during[key] = lambda: (begun.set(), go.wait(20))
        return begun, go
