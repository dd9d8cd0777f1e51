"""What is said to models, as text files beside this one."""

from functools import cache
from importlib.resources import files

ONLY_WAY = " No fact is kept unless you call this."
"""Ends the description of `record_to_memory` where no rule keeps facts beside it."""


@cache
def prompt(name: str) -> str:
    return files(__name__).joinpath(f"{name}.txt").read_text(encoding="utf-8").strip()
