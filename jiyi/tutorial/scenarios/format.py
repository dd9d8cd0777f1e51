"""The scenario file."""

import json
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from jiyi.errors import InputError
from jiyi.memory.checks import checked_text
from jiyi.plans.records import Status
from jiyi.text.catalogue import Phrase, validation_reason
from jiyi.text.decoding import read_json

MOST_FILLER = 1000

Id = Annotated[str, Field(min_length=1)]
Words = Annotated[str, AfterValidator(lambda text: checked_text(text, Phrase("it")).strip())]


class _Strict(BaseModel):
    # A misspelt key would otherwise be a check that never runs.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        """Null stands for an absent key, except that a step's null `user_id` takes the scenario's away."""
        if not isinstance(given, dict):
            return given
        optional = cls.model_fields.keys() - {"user_id"}
        return {key: value for key, value in given.items() if value is not None or key not in optional}


def _matchable(args: dict[str, Any]) -> dict[str, Any]:
    for name, expected in args.items():
        if any(isinstance(one, str) and not one.strip() for one in alternatives(expected)):
            raise ValueError(Phrase("{name} is empty, which any call would match", name=name))
    return args


def alternatives(expected: Any) -> list[Any]:
    return expected if isinstance(expected, list) else [expected]


class ExpectedCall(_Strict):
    name: Words
    args: Annotated[dict[str, Any], AfterValidator(_matchable)] = {}


class ExpectedPlan(_Strict):
    status: Status
    steps_done: int | None = Field(default=None, ge=0)


class Step(_Strict):
    input: Words
    session_id: Id | None = None
    user_id: Id | None = None
    restart: bool = False
    filler_rounds: int = Field(default=0, ge=0, le=MOST_FILLER)
    expect_keywords: list[Words] = []
    expect_not_keywords: list[Words] = []
    expect_in_prompt: list[Words] = []
    expect_not_in_prompt: list[Words] = []
    expect_tool: ExpectedCall | None = None
    expect_plan: ExpectedPlan | None = None


class Scenario(_Strict):
    name: Words
    description: str = ""
    session_id: Id
    user_id: Id | None = None
    steps: list[Step] = Field(min_length=1)

    def addressed_steps(self) -> list[Step]:
        """The steps, each naming its own session and user."""
        return [
            step.model_copy(
                update={
                    "session_id": step.session_id or self.session_id,
                    "user_id": step.user_id if "user_id" in step.model_fields_set else self.user_id,
                }
            )
            for step in self.steps
        ]


def packaged(name: str) -> Any:
    return json.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))


def built_in_cases() -> list[dict[str, Any]]:
    return list(packaged("built_in.json"))


def read_scenarios(path: Path) -> list[Scenario]:
    return checked_scenarios(read_json(path), str(path))


def checked_scenarios(cases: object, source: str) -> list[Scenario]:
    cases = [cases] if isinstance(cases, dict) and "steps" in cases else cases
    if not isinstance(cases, list | tuple) or not cases:
        raise InputError(
            Phrase(
                "{source}: expected a list of one or more scenarios, each with name, session_id and steps.",
                source=source,
            )
        )
    scenarios = []
    for number, case in enumerate(cases, 1):
        try:
            scenarios.append(Scenario.model_validate(case))
        except ValidationError as error:
            # A misspelt key also shows as a missing one, and the misspelling is the cause.
            fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            where = Phrase("{source}: scenario {number}", source=source, number=number)
            raise InputError(_explained(fault, where)) from None
    return scenarios


def _explained(fault: ErrorDetails, where: Phrase) -> Phrase:
    place = list(fault["loc"])
    key = place.pop() if fault["type"] in ("extra_forbidden", "missing") else None
    if key is None:
        reason = (
            Phrase("it must be an object, in braces") if fault["type"] == "model_type" else validation_reason(fault)
        )
        # A check that raises an `InputError` gives a whole sentence.
        problem = (
            Phrase("is not valid: {reason}", reason=reason)
            if reason.endswith(".")
            else Phrase("is not valid: {reason}.", reason=reason)
        )
    elif fault["type"] == "missing":
        problem = Phrase("lacks the key {key!r}.", key=key)
    else:
        inner = ExpectedCall if "expect_tool" in place else ExpectedPlan if "expect_plan" in place else Step
        known = list((inner if place else Scenario).model_fields)
        close = get_close_matches(str(key).strip().lower(), known, 1)
        advice = (
            Phrase("Did you mean {key!r}?", key=close[0])
            if close
            else Phrase("The keys are {names}.", names=", ".join(known))
        )
        problem = Phrase("has the unknown key {key!r:.60}. {advice}", key=key, advice=advice)
    if place[:1] == ["steps"] and place[1:]:
        where, place = Phrase("{name}, step {number}", name=where, number=int(place[1]) + 1), place[2:]
    field = "".join(f" {part + 1}" if isinstance(part, int) else f", {part}" for part in place)
    return Phrase("{where}{field} {problem}", where=where, field=field, problem=problem)
