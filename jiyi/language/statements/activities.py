"""One activity has two names in English: "I like hiking" and "I love to hike"."""

import re


def other_keys(key: str) -> list[str]:
    """The keys under which the like with this key may stand in its other form."""
    if not (match := re.fullmatch(r"(.*preference:)([a-z]{2,})((?: .+)?)", key)):
        return []
    slot, verb, rest = match.groups()
    stem = verb.removesuffix("ing")
    gerunds = [f"{verb}ing", f"{verb.removesuffix('e')}ing", f"{verb}{verb[-1]}ing"]
    return [f"{slot}{form}{rest}" for form in dict.fromkeys([stem, f"{stem}e", stem[:-1]] if stem != verb else gerunds)]


def names_activity(key: str, text: str) -> bool:
    """Whether a like is of doing something. "Likes fish" is not, and so is no form of "Likes fishing"."""
    word = key.rpartition(":")[2].partition(" ")[0]
    return word.endswith("ing") or f" to {word}" in text.lower()
