"""How neighbours and metacells scale: CPU seconds on one thread, at each number of cells.

python benchmarks/cells.py [N_CELLS...]
"""

import sys
import time

import numpy as np
from sklearn.neighbors import NearestNeighbors

from regnet_fast import io, pp
from regnet_fast.bench.cases.cells import typed_counts
from regnet_fast.runtime import Workers

K, CHECKED = 15, 300


def timed(name, function, *arguments, **options):
    start = time.process_time()
    value = function(*arguments, **options, workers=Workers(1))
    print(f"  {name}: {time.process_time() - start:.1f} s", flush=True)
    return value


for n_cells in map(int, sys.argv[1:] or (100_000, 1_000_000)):
    print(f"{n_cells:,} cells of 54 types, 2,000 genes")
    dataset = io.open_dataset(typed_counts(n_cells, 2_000, n_types=54), groupby="type")
    timed("metacells", pp.metacells, dataset)
    points = timed("components", pp.components, dataset.rna, n_components=100, center=False)
    del dataset
    indices, distances = timed("neighbours", pp.neighbors, points, K)
    true_distances, true = NearestNeighbors(n_neighbors=K + 1).fit(points).kneighbors(points[:CHECKED])
    found = (indices[:CHECKED, :, None] == true[:, None, 1:]).any(axis=2).mean()
    excess = np.mean(distances[:CHECKED] / true_distances[:, 1:]) - 1
    print(f"  true neighbours found: {found:.1%}; distances longer by {excess:.2%}")
