"""Plans that are written down beforehand, as JSON files, and need no model."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from jiyi.errors import InputError
from jiyi.plans.drafts import DraftStep, Refused, Texts, build, first_fault
from jiyi.plans.records import Step
from jiyi.plans.requests import LONGEST_REQUEST, action_in, is_about_words, is_request, parts_of, without_quotes
from jiyi.plans.steps import INPUTS, as_words, filled, part, written
from jiyi.text import Language, compiled, fold, plain
from jiyi.text.catalogue import Phrase, system_reason
from jiyi.text.decoding import read_json
from jiyi.text.grammar import holds
from jiyi.tools.guard import Guard

Kind = Literal["text", "number", "place", "places", "sums", "currency", "days"]


def _in_both(given: object) -> object:
    """One value serves both languages, and so does the only language that is given."""
    if isinstance(given, dict) and given and given.keys() <= {"en", "zh"}:
        return dict.fromkeys(("en", "zh"), next(iter(given.values()))) | given
    return {"en": given, "zh": given}


def _as_keyword(given: object) -> object:
    return fold(given).strip() if isinstance(given, str) else given


def _pattern(source: str) -> str:
    try:
        compiled(source := plain(source))
    except re.error as error:
        raise ValueError(Phrase("it is not a regular expression ({error})", error=error)) from None
    return source


Wording = Annotated[dict[Language, str], BeforeValidator(_in_both)]
Pattern = Annotated[str, Field(min_length=1), AfterValidator(_pattern)]
AllOf = Annotated[
    list[Pattern], Field(min_length=1), BeforeValidator(lambda one: [one] if isinstance(one, str) else one)
]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Input(_Strict):
    kind: Annotated[Kind, BeforeValidator(_as_keyword)] = "text"
    pattern: Pattern | None = None
    least: int = Field(default=1, ge=1)
    argument: str | None = None
    fact: Pattern | None = None
    ask: Wording | None = None
    default: Annotated[dict[Language, Any], BeforeValidator(_in_both)]

    @property
    def is_list(self) -> bool:
        return self.kind in ("places", "sums")

    @model_validator(mode="after")
    def _default_fits(self) -> Self:
        if self.is_list and not all(isinstance(one, list) and len(one) >= self.least for one in self.default.values()):
            raise ValueError(Phrase("its default must be a list of at least {least}", least=self.least))
        return self


class _Step(_Strict):
    id: str = Field(pattern=r"^[\w-]{1,30}$")
    title: Wording
    tool: str | None = None
    args: dict[str, Any] = {}
    after: Texts = []
    each: str | None = None
    heading: Wording | None = None


class Template(_Strict):
    name: str
    when: list[AllOf] = Field(min_length=1)
    unless: Pattern | None = None
    also: Pattern | None = None
    task: Wording
    output: Wording = {"en": "", "zh": ""}
    constraints: list[Wording] = []
    inputs: dict[str, Input] = {}
    steps: list[_Step] = Field(min_length=1)

    @model_validator(mode="after")
    def _repeats_over_lists(self) -> Self:
        for step in self.steps:
            if step.each and not (step.each in self.inputs and self.inputs[step.each].is_list):
                raise ValueError(
                    Phrase("`each` of step {id} must name an input of the kind places or sums", id=step.id)
                )
        return self

    def matches(self, text: str, gives_input: Callable[[str], bool]) -> bool:
        """Whether the request is for this, and asks for nothing else."""
        if len(text) > LONGEST_REQUEST:
            return False
        said = plain(without_quotes(text))
        if not any(all(compiled(pattern).search(said) for pattern in group) for group in self.when):
            return False
        if is_about_words(said) or (self.unless and holds(self.unless, said)):
            return False
        parts = parts_of(said)
        asked = list(filter(is_request, parts)) if len(parts) > 1 else []
        if any((verb := action_in(one)) and not self.mentions(verb) for one in asked[1:]):
            return False
        return all(self.mentions(one) or gives_input(one) for one in asked)

    def mentions(self, text: str) -> bool:
        own = [*(pattern for group in self.when for pattern in group), *filter(None, [self.also])]
        return any(holds(pattern, text) for pattern in own)

    def task_for(self, inputs: dict[str, Any], language: Language) -> str:
        return as_words(filled(self.task[language], lambda name, path: part({INPUTS: inputs}, [name, *path])))

    def planned(self, inputs: Mapping[str, Any], language: Language, guard: Guard) -> tuple[Step, ...]:
        return build([_drafted(step, inputs, language) for step in self.steps], inputs, guard)


def _drafted(step: _Step, inputs: Mapping[str, Any], language: Language) -> DraftStep:
    def one(name: str, at: int) -> DraftStep:
        def lookup(named: str, path: list[str]) -> str:
            return (
                written(INPUTS, [step.each, str(at), *path]) if step.each and named == "item" else written(named, path)
            )

        title, args = filled(step.title[language], lookup), filled(step.args, lookup)
        return DraftStep(id=name, title=title, tool=step.tool, args=args, after=step.after)

    if not step.each:
        return one(step.id, 0)
    under = [one(f"{step.id}-{at + 1}", at) for at in range(len(inputs[step.each]))]
    return DraftStep(id=step.id, title=step.heading[language] if step.heading else step.id, steps=under)


def usable_templates(folder: str | None, guard: Guard, has_model: bool) -> list[Template]:
    """The user's own first. One of theirs takes the place of a shipped one of the same name."""
    own = list(_read_folder(Path(folder).expanduser())) if folder else []
    shipped = [template for template in _shipped() if all(template.name != other.name for other in own)]
    usable = [t for t in (*own, *shipped) if all(s.tool in guard.tools if s.tool else has_model for s in t.steps)]
    for template in usable if own else ():
        if template in own:
            _try_out(template, guard)
    return usable


def _try_out(template: Template, guard: Guard) -> None:
    defaults = {name: given.default["en"] for name, given in template.inputs.items()}
    try:
        template.planned(defaults, "en", guard)
        for language in template.task:
            template.task_for(defaults, language)
    except (Refused, LookupError) as error:
        reason = str(error).rstrip(".")
        raise InputError(
            Phrase("The plan template {name} cannot run on its defaults ({reason}).", name=template.name, reason=reason)
        ) from None


@cache
def _shipped() -> Sequence[Template]:
    return list(_read_folder(Path(__file__).with_name("shipped")))


def _read_folder(folder: Path) -> Iterator[Template]:
    try:
        files = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".json" and path.name[0] != ".")
    except OSError as error:
        raise InputError(
            Phrase(
                "JIYI_TEMPLATES must name a folder, and {folder} cannot be read: {reason}.",
                folder=folder,
                reason=system_reason(error),
            )
        ) from None
    for path in files:
        data = read_json(path)
        try:
            yield Template.model_validate({"name": path.stem, **data} if isinstance(data, dict) else data)
        except ValidationError as error:
            raise InputError(
                Phrase("The plan template {path} is not valid ({reason}).", path=path, reason=first_fault(error))
            ) from None
