"""In memory, streamed and on a cluster that loses a worker, the results are the same."""

import os
import signal
import sys
from contextlib import suppress

import cloudpickle
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

import regnet_fast as rf
from regnet_fast.cli import main


class DieOnce(WorkerPlugin):
    """Kills the first worker that starts its tenth task."""

    def __init__(self, marker):
        self.marker, self.started = marker, 0

    def transition(self, key, start, finish, **kwargs):
        self.started += finish == "executing"
        if self.started == 10:
            with suppress(FileExistsError):
                self.marker.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def client():
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


def test_in_memory_on_two_threads(files, finished, tables, tmp_path):
    rf.run(files.data, out=tmp_path, n_threads=2, **files.options)
    assert tables(tmp_path) == tables(finished)


def test_in_small_blocks_on_a_cluster_that_loses_a_worker(files, finished, tables, client, tmp_path):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # workers cannot import this file
    client.register_plugin(DieOnce(tmp_path / "killed"))
    options = ["--scheduler", client.scheduler.address, "--block-mb", "0.1", "--out", str(tmp_path / "out")]
    assert main([*files.command, *options]) == 0
    assert (tmp_path / "killed").exists()
    ours, expected = tables(tmp_path / "out"), tables(finished)
    assert [name for name in expected if ours[name] != expected[name]] == []
