"""Conversations with their expected results, and a runner that plays them on a scratch store."""

from jiyi.agent.scenarios.format import built_in_cases, checked_scenarios, read_scenarios
from jiyi.agent.scenarios.runner import run_scenarios

__all__ = ["built_in_cases", "checked_scenarios", "read_scenarios", "run_scenarios"]
