"""Fitting and measuring the ranker on public recall sets."""
