"""`--no-skips`: where everything has been installed, a skipped test is a failure."""

import pytest

_OUTSIDE_THE_PROJECT = {"shared", "real_embedder"}
"""Fixtures for what no script installs: the data beside the checkout, and a model of 220 MB."""


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a skipped test, unless it is opt-in.")


def pytest_configure(config):
    config.addinivalue_line("markers", "opt_in: runs only when asked for, so --no-skips lets it be skipped")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    may_skip = item.get_closest_marker("opt_in") or _OUTSIDE_THE_PROJECT.intersection(item.fixturenames)
    return report if may_skip else _strict(report, item.config)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report(collector):
    return _strict((yield), collector.config)


def _strict(report, config):
    if config.option.no_skips and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"{report.longrepr[2]} (--no-skips makes this a failure)"
    return report
