// Narrowing the memory view to a kind of fact and a period.

import { byId, h, show } from "../dom.js";
import { dawnOf, named, t } from "../language.js";

export const KINDS =
  "identity safety upcoming instruction person preference project decision lesson note working ended".split(" ");

const DAYS_BACK = { week: 7, month: 30, year: 365 };
const PERIODS = ["any", ...Object.keys(DAYS_BACK), "days"];

const [form, kind, period, first, last] = ["filters", "kind", "period", "first-day", "last-day"].map(byId);

export function startFilters(onChange) {
  for (const control of [kind, period, first, last]) control.addEventListener("change", onChange);
}

export const clearFilters = () => form.reset();

export function drawFilters() {
  const fill = (select, names, label) => {
    const { value } = select;
    show(
      select,
      names.map((name) => [name, () => h("option", { value: name }, label(name))]),
    );
    select.value = value || names[0];
  };
  fill(kind, ["any", ...KINDS], (name) => named("kind", name));
  fill(period, PERIODS, (name) => t(`period.${name}`));
  byId("days").hidden = period.value !== "days";
}

export const chosenKind = () => (kind.value === "any" ? null : kind.value);

function dayAfter(date, days) {
  const day = new Date(date);
  day.setHours(0, 0, 0, 0);
  day.setDate(day.getDate() + days);
  return day;
}

/** `since` is its first moment, and `until` the first that is left out. Either may be missing. */
export function chosenPeriod() {
  const [now, back] = [new Date(), DAYS_BACK[period.value]];
  if (back) return { since: dayAfter(now, 1 - back), until: dayAfter(now, 1) };
  if (period.value !== "days") return {};
  const [since, end] = [first, last].map((box) =>
    box.value > "1000" && box.validity.valid ? dawnOf(box.value) : undefined,
  );
  const [from, to] = since > end ? [end, since] : [since, end];
  return { since: from, until: to && dayAfter(to, 1) };
}

/** Where a fact is listed. One that is due leaves its kind, unless someone's safety hangs on it. */
export function groupOf({ kind, until, starts, ends }) {
  if (until) return "ended";
  const isAhead = (date) => date && dayAfter(dawnOf(date), 1) > new Date();
  const isDue = isAhead(starts) || (isAhead(ends) && kind !== "identity");
  return isDue && kind !== "safety" ? "upcoming" : kind;
}

/** Whether a moment, or any of the time up to `last`, is. */
export function isInPeriod(first, last = first) {
  const { since = -Infinity, until = Infinity } = chosenPeriod();
  return new Date(first) < until && since <= new Date(last);
}

/** Whether a fact is of the chosen kind, and was said or happens in the chosen period. */
export function passes(versions) {
  const happens = ({ starts, ends }) => (starts || ends) && isInPeriod(dawnOf(starts ?? ends), dawnOf(ends ?? starts));
  const isTimely = (fact) => isInPeriod(fact.since) || isInPeriod(fact.said_at ?? fact.since) || happens(fact);
  const [fact] = versions;
  return [null, fact.kind, groupOf(fact)].includes(chosenKind()) && versions.some(isTimely);
}
