"""Draw the README's picture from the demo's results: python scripts/readme_picture.py demo"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt

import regnet_fast as rf

modules, states = (rf.load(Path(sys.argv[1], stage, "result.regnet")) for stage in ("cregulon", "simic"))
figure, (left, middle, right) = plt.subplots(1, 3, figsize=(11, 3.3), layout="constrained")
rf.pl.association_heatmap(modules, ax=left).set_title("Modules by cell type")
rf.pl.module_graph(modules, "M1", n_tfs=12, ax=middle).set_title("The TFs of module M1")
rf.pl.simic_ranking(states, n=12, ax=right).set_title("TFs that change between states")
figure.savefig(Path(__file__).parents[1] / "docs" / "demo.png", dpi=90)
