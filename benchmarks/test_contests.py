"""The cases of ``regnet-fast bench`` under pytest-benchmark: each job beside its baselines.

REGNET_FAST_SCALE chooses quick, paper (the default) or large inputs.
"""

import os

import pytest
from pytest_benchmark.fixture import BenchmarkFixture
from threadpoolctl import threadpool_limits

from regnet_fast.bench import runner

SCALE = os.environ.get("REGNET_FAST_SCALE", "paper")


@pytest.fixture
def timer(request, benchmark):
    """Times a job as one row of a group. pytest-benchmark's own fixture allows one row a test."""
    session = request.config._benchmarksession

    def time(job, group, name):
        row = BenchmarkFixture(
            request.node,
            add_stats=session.benchmarks.append,
            logger=session.logger,
            warner=request.node.warn,
            disabled=session.disabled,
            group=group,
            **{**session.options, "min_rounds": 2},
        )
        row.name = row.fullname = name
        with threadpool_limits(1):
            job()
            return row(job)

    benchmark.skipped = True
    return time


@pytest.mark.parametrize("case", runner.case_names())
def test_case(case, timer):
    disagreeing = []
    for contest in runner.contests(case, SCALE):
        group = f"{contest.kernel}, {contest.size}"
        ours = timer(contest.ours, group, "regnet_fast")
        for baseline in contest.baselines:
            share = "" if baseline.share == 1 else f" on {baseline.share:.2%} of the job"
            if not contest.agrees(ours, timer(baseline.run, group, baseline.name + share)):
                disagreeing.append(f"{group}: {baseline.name}")
    assert not disagreeing
