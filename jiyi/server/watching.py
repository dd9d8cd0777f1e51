"""What an operator watches: Prometheus's metrics, and the access log.

Every label and field comes from a list of ours. None is taken from a request, whose path, query, method and model's
name can all hold a user's id or words, where forgetting could not reach them.
"""

import asyncio
import json
import os
import sys
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from http import HTTPMethod
from typing import Any

from fastapi import Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jiyi.memory.services import Services
from jiyi.memory.traces import OWN

WORKERS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""The variable that names the folder through which several workers add up their figures."""

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
_SAMPLE_SECONDS = 5


class Metrics:
    def __init__(self, services: Services) -> None:
        self._services, self._registry = services, CollectorRegistry()
        own: dict[str, Any] = {"namespace": "jiyi", "registry": self._registry}
        timed, summed = {**own, "buckets": _SECONDS}, {**own, "multiprocess_mode": "livesum"}
        self._turns = Counter("turns", "Turns, by how they ended.", ["outcome"], **own)
        self._stages = Histogram("stage_seconds", "A whole turn, and each stage of one.", ["stage"], **timed)
        self._tokens = Counter("tokens", "Tokens sent to models and received.", ["work", "direction"], **own)
        self._requests = Counter("requests", "HTTP requests.", ["method", "route", "status"], **own)
        self._waits = Histogram("request_seconds", "HTTP requests, to their last byte.", ["route"], **timed)
        self._jobs = Gauge("background_jobs", "Jobs that are due, or failed.", ["queue", "state"], **summed)
        self._unsaved = Gauge("unsaved_turns", "Answered turns that wait for the store.", **summed)
        for outcome in ("answered", "warned", "failed"):  # A rate misses the first rise of a series that starts at 1.
            self._turns.labels(outcome)
        services.watchers.append(self._traced)

    def response(self) -> Response:
        self._sample()
        registry = self._registry
        if WORKERS_FOLDER in os.environ:
            MultiProcessCollector(registry := CollectorRegistry())  # type: ignore[no-untyped-call]
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def keep(self) -> None:
        """A scrape reaches only one worker, so each notes its backlog as it goes."""
        while True:
            self._sample()
            await asyncio.sleep(_SAMPLE_SECONDS)

    def request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._waits.labels(route).observe(seconds)

    def _traced(self, details: Mapping[str, Any]) -> None:
        """It is given a turn's trace, or the part that background work adds to one."""
        if "ms" in details:
            self._turns.labels(
                "failed" if "error" in details else "warned" if "warnings" in details else "answered"
            ).inc()
            self._took("turn", details)
        self._took("recall", details.get("context", {}))
        for step in details["steps"]:
            if step["model"] != OWN:
                self._model_call(
                    "background" if step.get("background") else "plan" if step.get("for_plan") else "answer", step
                )
            for call in step["calls"]:
                self._took("tool", call)

    def _model_call(self, work: str, step: Mapping[str, Any]) -> None:
        self._took(work, step)
        for direction in ("in", "out"):
            self._tokens.labels(work, direction).inc(max(step[f"tokens_{direction}"], 0))

    def _took(self, stage: str, part: Mapping[str, Any]) -> None:
        if part.get("ms") is not None:
            self._stages.labels(stage).observe(part["ms"] / 1000)

    def _sample(self) -> None:
        for lane in self._services.lanes():
            for state, count in lane.counts().items():
                self._jobs.labels(lane.name, state).set(count)
        self._unsaved.set(self._services.unsaved.count())


class Watch:
    """Counts each request, and logs it if that is wanted. It stands outside the gate, so refusals count too."""

    def __init__(self, app: ASGIApp, metrics: Metrics, log: bool) -> None:
        self._app, self._metrics, self._is_logged = app, metrics, log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def sending(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, sending)
        finally:
            self._ended(scope, status, time.perf_counter() - started)

    def _ended(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        pattern, caller = getattr(scope.get("route"), "path_format", None), scope.get("jiyi.caller")
        route = "/api" * scope["path"].startswith("/api/") + pattern if pattern else "none"
        self._metrics.request(method, route, status, seconds)
        if self._is_logged:
            at, key = (
                datetime.now(UTC).isoformat(timespec="milliseconds"),
                caller and ("user" if caller.user else "admin"),
            )
            line = {
                "at": at,
                "method": method,
                "route": route,
                "status": status,
                "ms": round(seconds * 1000, 1),
                "key": key,
            }
            sys.stderr.write(json.dumps(line) + "\n")  # in one write, so that workers' lines do not mix
