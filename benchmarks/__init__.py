"""Measurements, each a ratio within one run. docs/benchmarks.md has the methods and the figures."""
