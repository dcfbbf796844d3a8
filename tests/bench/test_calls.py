from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def benchmarks_on_path(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])


def test_every_public_name_is_timed():
    from benchmarks.calls.coverage import missing

    assert missing() == ([], [])


def test_a_call_that_is_dropped_or_renamed_is_noticed(monkeypatch):
    from benchmarks.calls.coverage import missing
    from benchmarks.calls.table import FEATURES

    monkeypatch.delitem(FEATURES, "regnet-fast walk")
    monkeypatch.setitem(FEATURES, "walk.stroll", "")
    assert missing() == (["regnet-fast walk"], ["walk.stroll"])
