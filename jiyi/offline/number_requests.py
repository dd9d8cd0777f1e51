"""Requests to convert money or to calculate."""

import re

from jiyi.offline.en import requests as en
from jiyi.offline.lexicon import cue, has
from jiyi.offline.reading import read
from jiyi.offline.request import Setting, is_asked
from jiyi.offline.zh import requests as zh
from jiyi.text import language_of
from jiyi.text.requests.clauses import Clause
from jiyi.text.requests.quantities import AMOUNT, Money, money_in, with_digits
from jiyi.tools.wording import CALCULATE, EXCHANGE, Request

_FUNCTION = r"(?<![a-z])(?:sqrt|cbrt|sin|cos|tan|log(?:10|2)?|ln|exp|abs|round|pi|mod)(?![a-z])"
_EXPRESSION = re.compile(rf"(?:[\d.+\-*/^%()×÷−√π° ]|(?<=\d)!|(?<=[\d ])x(?= ?\d)|{_FUNCTION})+")
_OPERATION = re.compile(r"[\d)%!iπ] *(?:[-+*/^%×÷−x]+|mod) *[-\d(.a-z√π]|[a-z]\d* ?[(\d]|√|\d!")
_DATE_OR_CODE = re.compile(r"\d+(?:[-/]\d+)+")


def exchange_requests(clause: Clause, setting: Setting) -> list[Request]:
    text = with_digits(clause.plain)
    if clause.mood == "unreal" or has("narrative", text):
        return []
    earlier = [request.args for request in setting.of(EXCHANGE)]
    sums, targets, rest = money_in(text)
    bare = not any(word.strong and not word.text[0].isdigit() for word in read(cue("exchange").sub(" ", rest)).words)
    named, linked = has("exchange", text), has("exchange link", text)
    if not (is_asked(clause) or (bare and not read(text).first_person)):
        return []
    if earlier and bare and (has("follow-up", text) or has("reverse", text) or text.endswith("?") or named):
        sums, targets = _carried_over(text, sums, targets, earlier)
    elif not sums and len(targets) == 1 and (has("that amount", text) or setting.same_message) and (named or linked):
        sums = next(filter(None, (money_in(with_digits(each))[0] for each in reversed(setting.stated))), [])
    if not sums and targets and (named or (linked and bare and len(targets) > 1)):
        sums, targets = [(1, targets[0])], targets[1:]
    if sums and not targets and named and (bare or is_asked(clause)):
        defaults = (zh if language_of(text) == "zh" else en).DEFAULT_CURRENCIES
        targets = [next(code for code in defaults if code != sums[0][1])]
    if not (named or linked or bare):
        return []
    return [
        Request(EXCHANGE, {"amount": amount, "from_currency": source, "to_currency": target})
        for amount, source in sums
        for target in targets
        if source != target
    ]


def _carried_over(
    text: str, sums: list[Money], targets: list[str], earlier: list[dict[str, object]]
) -> tuple[list[Money], list[str]]:
    """Fill in what a follow-up leaves out from the conversion before it."""
    amount, source, target = earlier[0]["amount"], str(earlier[0]["from_currency"]), str(earlier[0]["to_currency"])
    assert isinstance(amount, int | float)
    if sums:
        return sums, targets or [source if sums[0][1] == target else target]
    if has("reverse", text):
        return [(amount, target)], [source]
    if figure := re.search(AMOUNT, text):
        return [(float(figure[0]), source)], targets or [target]
    return ([(amount, source)] if len(targets) == 1 else []), targets


def calculation_requests(clause: Clause, setting: Setting) -> list[Request]:
    text = with_digits(clause.plain).lower()
    for pattern, replacement in zh.OPERATIONS + en.OPERATIONS:
        text = re.sub(pattern, replacement, text)
    runs = [run.strip(" .") for run in _EXPRESSION.findall(text) if re.search(r"\d", run)]
    rest = cue("calculation words").sub("", cue("last result").sub("", _EXPRESSION.sub(" ", text)))
    explicit = has("calculate", text) and is_asked(clause)
    if clause.mood == "unreal" or (re.search(r"\w", rest) and not explicit):
        return []
    if setting.last_result and len(runs) == 1 and runs[0][0] in "+-*/^×÷":
        runs = [f"({setting.last_result}){runs[0]}"]
    return [
        Request(CALCULATE, {"expression": run})
        for run in runs
        if _OPERATION.search(run) and (is_asked(clause) or "=" in text or not _DATE_OR_CODE.fullmatch(run))
    ]
