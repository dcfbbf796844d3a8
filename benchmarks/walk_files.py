"""From files to the scores of 700 seeds on 116,000 nodes: this library against `multixrank`, on one thread.

MultiXrank reads the files and builds its matrix once, as HuMMuS has it do. A few of its walks are timed,
and stand for the rest. Times are CPU seconds. Needs `pip install multixrank`, and some minutes.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import multixrank
import numpy as np
from multixrank.TransitionMatrix import TransitionMatrix

from regnet_fast.bench.cases.multilayer import LAYERS, from_files, write_network

TIMED_SEEDS = 5


def timed(function):
    start = time.process_time()
    return function(), time.process_time() - start


def set_up(config):
    peer = multixrank.Multixrank(config=str(config), wdir=str(config.parent))
    links = peer.bipartiteall_obj.bipartite_matrix
    return peer, TransitionMatrix(peer.multiplexall_obj, links, peer.lamb).transition_matrixcoo


def walk_from(seed, peer, moves):
    start = np.zeros(moves.shape[0])
    start[seed] = 1
    return peer._Multixrank__random_walk_restart(start, moves, peer.r)[-1]


with TemporaryDirectory() as folder:
    config = write_network(Path(folder), LAYERS["paper"])
    ours, our_seconds = timed(lambda: from_files(config, n_threads=1))
    (peer, moves), set_up_seconds = timed(lambda: set_up(config))
theirs, walk_seconds = timed(lambda: [walk_from(seed, peer, moves) for seed in range(TIMED_SEEDS)])

tfs, _, genes = peer.multiplexall_node_list2d
error = np.abs(ours.loc[tfs[:TIMED_SEEDS], genes].to_numpy() - theirs).sum(axis=1) / np.sum(theirs, axis=1)
their_seconds = set_up_seconds + walk_seconds / TIMED_SEEDS * len(ours)
print(f"{len(ours)} seeds, {moves.shape[0]:,} nodes, {moves.nnz:,} edges")
print(f"regnet_fast  {our_seconds:8.2f} s")
print(
    f"multixrank   {their_seconds:8.2f} s ({set_up_seconds:.1f} s, then {walk_seconds / TIMED_SEEDS:.3f} s a seed)"
)
print(f"ratio {their_seconds / our_seconds:.0f}; largest relative L1 difference {error.max():.1e}")
