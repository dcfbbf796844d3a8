"""From files to the scores of 700 seeds on 116,000 nodes: this library against `multixrank`, on one thread.

MultiXrank reads the files once, and a few of its seeds stand for the rest, in three ways: by its own call,
which builds the matrix anew; with one matrix and a ranking table for each seed; and as the bare
iteration on a flat vector, which spares its stopping test a slow sum over the rows of a column.
Times are CPU seconds. Needs `pip install multixrank`, and two minutes.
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


def iterate(seed, peer, moves, shape):
    start = np.zeros(moves.shape[0]).reshape(shape)
    start[seed] = 1
    return peer._Multixrank__random_walk_restart(start, moves, peer.r)


with TemporaryDirectory() as folder:
    config = write_network(Path(folder), LAYERS["paper"])
    ours, our_seconds = timed(lambda: from_files(config, n_threads=1))
    (peer, moves), set_up_seconds = timed(lambda: set_up(config))
walks, walk_seconds = timed(lambda: [iterate(seed, peer, moves, (-1, 1)) for seed in range(TIMED_SEEDS)])
_, table_seconds = timed(lambda: [peer._Multixrank__random_walk_rank_lst_to_df(walk) for walk in walks])
_, flat_seconds = timed(lambda: [iterate(seed, peer, moves, -1) for seed in range(TIMED_SEEDS)])
_, call_seconds = timed(peer.random_walk_rank)

tfs, _, genes = peer.multiplexall_node_list2d
theirs = np.array([walk[-1].ravel() for walk in walks])
error = np.abs(ours.loc[tfs[:TIMED_SEEDS], genes].to_numpy() - theirs).sum(axis=1) / theirs.sum(axis=1)
print(f"{len(ours)} seeds, {moves.shape[0]:,} nodes, {moves.nnz:,} edges")
print(f"largest relative L1 difference: {error.max():.1e}")
print(f"regnet_fast: {our_seconds:.2f} s; multixrank's set-up: {set_up_seconds:.1f} s")
each_seed = {
    "its own call": call_seconds,
    "one matrix": (walk_seconds + table_seconds) / TIMED_SEEDS,
    "flat vector": flat_seconds / TIMED_SEEDS,
}
for name, seconds in each_seed.items():
    total = set_up_seconds + seconds * len(ours)
    print(f"multixrank, {name}: {total:.0f} s, {total / our_seconds:.0f} times as long")
