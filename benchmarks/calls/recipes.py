"""The inputs of the calls. A recipe's arguments name other recipes, the ``shape`` or its ``folder``."""

import gzip

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import mmwrite

import regnet_fast as rf
from regnet_fast.bench.cases import csi, fused_lasso, multilayer
from regnet_fast.runtime import Workers

SEED = 271
SAVED = set()
TYPE = "cell_type"
FEW_STEPS = 20


def saved(recipe):
    """Keep what a slow recipe returns on disk, with the files that it writes."""
    SAVED.add(recipe)
    return recipe


def _random():
    return np.random.default_rng(SEED)


def _table(frame, path, **options):
    rf.io.write_table(frame, path, **options)
    return path


def _result(result, path):
    result.save(path)
    return path


# Counts


def sizes(shape):
    others = {"n_states": max(2, shape.groups // 3), "rng": SEED}
    return {f"n_{name}": size for name, size in vars(shape).items()} | others


def depth(shape):
    return min(shape.genes // 3, 600)


@saved
def atlas(folder, sizes, depth):
    return rf.datasets.write_atlas(folder / "atlas.h5mu", values_a_cell=depth, **sizes)


def simulation(sizes):
    """A fiftieth of the cells, since `simulate` draws every zero."""
    return rf.datasets.simulate(**sizes | {"n_cells": sizes["n_cells"] // 50})


def data(atlas):
    return rf.read(atlas.data)


def rna(data):
    return data["rna"]


def counts(rna):
    return sparse.csr_array(rna.X, copy=True)


def obs(rna):
    return rna.obs


def dataset(data):
    return rf.io.open_dataset(data, groupby=TYPE, atac=True)


def workers():
    return Workers()


@saved
def points(dataset, workers):
    return rf.pp.components(dataset.rna, n_components=30, workers=workers)


@saved
def markers(rna):
    return rf.pp.markers(rna, groupby=TYPE)


@saved
def bulk(rna):
    return rf.pp.pseudobulk(rna, groupby=TYPE)


@saved
def metacells(dataset, workers):
    return rf.pp.metacells(dataset, workers=workers)


@saved
def h5ad(folder, rna):
    rna.write_h5ad(folder / "rna.h5ad")
    return folder / "rna.h5ad"


@saved
def zarr(folder, rna):
    rna.write_zarr(folder / "rna.zarr")
    return folder / "rna.zarr"


@saved
def mtx(folder, rna):
    _table(rna.obs_names.to_frame(), folder / "mtx/barcodes.tsv", header=False)
    _table(rna.var_names.to_frame(), folder / "mtx/features.tsv", header=False)
    mmwrite(folder / "mtx/matrix.mtx", rna.X.T, field="integer")
    return folder / "mtx"


@saved
def csv(folder, rna):
    """200 genes and a label, as SimiCPipeline has them."""
    rna[:, :200].to_df().astype(int).assign(label=rna.obs["state"].cat.codes).to_csv(folder / "rna.csv")
    return folder / "rna.csv"


@saved
def labels_file(folder, obs):
    return _table(obs, folder / "labels.tsv", index=True)


def drift(shape):
    return rf.datasets.simic_benchmark(n_targets=shape.genes // 30, n_cells=20)


def drift_weights(drift):
    index = pd.MultiIndex.from_product(
        [range(5), drift.tfs, drift.targets], names=["state", "source", "target"]
    )
    return pd.DataFrame({"weight": drift.weights.ravel()}, index).reset_index()


# Genome and truth


@saved
def peaks(data):
    return data["atac"].var_names


@saved
def genes(rna):
    return rna.var_names


def respelled(peaks):
    return peaks.str.replace(":", "-").str.removeprefix("chr")


def lower_genes(genes):
    return genes.str.lower()


def barcodes(obs):
    """Cell names with their sample as prefix, and with it as suffix."""
    return "s1_" + obs.index, obs.index[::-1] + "_s1"


def priors(atlas):
    return {"tss": atlas.tss, "binding": atlas.binding}


def truth(atlas):
    return atlas.truth


def edges(truth):
    return truth.weights.drop(columns="state").drop_duplicates(["source", "target"])


def sites(atlas):
    return pd.read_csv(atlas.binding, sep="\t")


def intervals(sites):
    return rf.genome.parse_peaks(sites["peak"]).reset_index(drop=True).assign(tf=sites["tf"])


@saved
def bed(folder, intervals):
    return _table(intervals, folder / "sites.bed", header=False)


@saved
def gtf(folder, atlas):
    """A gene, two transcripts and twenty exons for each TSS."""
    line = '{1}\tsim\t{kind}\t{2}\t{2}\t.\t{3}\t.\tgene_id "ID{0}"; gene_type "coding"; gene_name "{0}";\n'
    with gzip.open(folder / "genes.gtf.gz", "wt", compresslevel=1) as file:
        for gene in pd.read_csv(atlas.tss, sep="\t").itertuples(index=False):
            file.writelines(line.format(*gene, kind=k) for k in ["gene", *["transcript", *["exon"] * 10] * 2])
    return folder / "genes.gtf.gz"


def binding(sites, peaks):
    return rf.genome.resolve_binding(sites, peaks=peaks)


def sequences(shape):
    letters = _random().choice(np.frombuffer(b"ACGT", np.uint8), (shape.peaks, 500))
    return [row.tobytes() for row in letters]


def tiles(shape):
    return [f"chr1:{500 * n}-{500 * n + 500}" for n in range(shape.peaks)]


@saved
def fasta(folder, sequences):
    (folder / "tiles.fa").write_bytes(b"\n".join([b">chr1", *sequences, b""]))
    return folder / "tiles.fa"


def motifs(shape):
    return rf.genome.jaspar_motifs()[: shape.tfs]


def odds(motifs):
    """Integer score matrices, and 85% of the best score of each."""
    matrices = [np.rint(100 * np.log(4 * m.probabilities + 0.01)).astype(int) for m in motifs]
    return matrices, [int(0.85 * matrix.max(axis=1).sum()) for matrix in matrices]


@saved
def motif_file(folder, simulation):
    return simulation.write_genome(folder / "genome")[1]


@saved
def hits(tiles, fasta, motifs):
    return rf.genome.scan_motifs(tiles, fasta, motifs=motifs)


def pairs(truth, peaks):
    return np.column_stack([peaks.get_indexer(truth.cre_pairs[end]) for end in ("peak1", "peak2")])


def site_scores(truth, peaks):
    tfs = truth.membership.index
    return pd.DataFrame(_random().random((len(tfs), len(peaks)), np.float32), tfs, peaks)


def ranked(shape):
    """A score for each TF and gene, and which of them are true."""
    scores = _random().random((shape.tfs, shape.genes))
    return scores, _random().permuted(scores) < 0.02 * scores


@saved
def gmt(folder, genes):
    """A set of 100 genes for every ten genes."""
    sets = _random().choice(genes.to_numpy(), (len(genes) // 10, 100))
    (folder / "sets.gmt").write_text("".join("\t".join([f"S{n}", "", *s]) + "\n" for n, s in enumerate(sets)))
    return folder / "sets.gmt"


# Kernels and walks


def correlations(shape):
    return csi.correlations(shape.tfs, SEED)


def planted_sizes(sizes):
    return {name: sizes[name] for name in ("n_modules", "n_groups", "n_tfs", "rng")}


def effects(planted_sizes):
    return rf.datasets.planted_effects(**planted_sizes).effects


def start(shape):
    return _random().random((shape.tfs, shape.modules)), np.ones((shape.groups, shape.modules))


def lasso(shape):
    problem = fused_lasso.generated(3, 100, shape.genes // 6, 0.01, rng=SEED)
    return problem.gram, problem.cross, problem.energy


def gene_scores(shape):
    return _random().gamma(0.3, size=(shape.tfs, shape.genes)).astype(np.float32)


def z_scores(gene_scores):
    return rf.kernels.standardize(gene_scores).z


@saved
def config(folder, shape):
    (folder / "walk").mkdir(exist_ok=True)
    return multilayer.write_network(folder / "walk", (shape.tfs, shape.peaks, shape.genes))


@saved
def layers(config):
    return rf.walk.read_config(config).network


def moves(layers):
    return rf.walk.transition(layers).astype(np.float32)


def restarts(moves):
    return np.eye(moves.shape[0], 32, dtype=np.float32)


@saved
def ranking(layers):
    return rf.walk.rank(layers, ["TF0"])


@saved
def walks(layers):
    return rf.walk.hummus(layers, "target_genes")


@saved
def drivers(edges, markers):
    return rf.walk.drivers(edges, markers)


# Results


@saved
def modules(data, priors):
    return rf.cregulon.fit(data, groupby=TYPE, max_edges=5000, **priors)


@saved
def modules_file(folder, modules):
    return _result(modules, folder / "modules.regnet")


@saved
def membership_file(folder, modules):
    return _table(modules.membership, folder / "membership.tsv", index=True)


@saved
def network_file(folder, modules):
    return _table(modules.network, folder / "network.tsv")


def tf_pairs(modules):
    return modules.pairs[::3].rename(columns={"tf1": "source", "tf2": "target"})


def tfs(atlas):
    return rf.io.read_names(atlas.tfs)


@saved
def prepared(rna, tfs, shape):
    """A tenth of the genes are targets, so that results grow with them."""
    return rf.simic.prepare(rna, groupby="state", tfs=tfs, n_targets=shape.genes // 10)


@saved
def changes(prepared):
    return rf.simic.fit(prepared, min_r2=0.3)


@saved
def changes_file(folder, changes):
    return _result(changes, folder / "changes.regnet")


@saved
def tuned(prepared):
    return rf.simic.fit(prepared, lambda1=[0.1, 0.03], min_r2=0.3, n_permutations=0)


@saved
def hubs(changes):
    return rf.simic.centrality(changes)


@saved
def graph(data, priors, shape):
    """A sixth of the peaks and a twelfth of the genes, so that results grow with them."""
    return rf.smogt.build_graph(
        data, groupby=TYPE, n_peaks=shape.peaks // 6, n_genes=shape.genes // 12, **priors
    )


@saved
def graph_files(folder, graph):
    """The authors' three files, with 50 metacells."""
    names, folder = graph.nodes.index.rename("name"), folder / "graph"
    types = graph.nodes[["type"]].astype(str).replace("TG", "Target").set_axis(names)
    (cre, tf), (gene, near), cres = graph.binding.nonzero(), graph.links.nonzero(), graph.names("CRE")
    edges = pd.DataFrame({"from": names[tf].append(cres[near]), "to": cres[cre].append(names[gene])})
    _table(
        pd.DataFrame(graph.profiles[:50].T, names).add_prefix("m"), folder / "graph_0_nodes.csv", index=True
    )
    _table(types, folder / "graph_0_node_names.csv", index=True)
    _table(edges, folder / "graph_0_edges.csv")
    return folder


@saved
def hierarchy(graph):
    return rf.smogt.fit_graph(graph, max_steps=FEW_STEPS)


@saved
def hierarchy_file(folder, hierarchy):
    return _result(hierarchy, folder / "hierarchy.regnet")


def cre_pairs(hierarchy):
    return hierarchy.names("CRE")[1:], hierarchy.names("CRE")[:-1]


@saved
def model(hierarchy):
    return rf.smogt.biostream(hierarchy, steps=FEW_STEPS)


def tf(model):
    """The TF on which most genes depend."""
    edges = model.subnetwork(model.genes.index[:50])
    return edges.loc[edges["relation"] == "TF-CRE", "source"].mode()[0]


@saved
def knockout(model, tf):
    return rf.smogt.perturb(model, {tf: 0})


@saved
def comodules(hierarchy):
    return rf.smogt.comodules(hierarchy)


def run(shape, modules, changes, hierarchy, drivers, markers):
    found = rf.pipeline.Drivers(drivers=drivers, markers=markers)
    stages = {"simic": changes, "cregulon": modules, "drivers": found, "smogt": hierarchy}
    return rf.pipeline.RunResult(
        **stages, params=vars(shape) | {"groupby": TYPE}, seconds=dict.fromkeys(stages, 1.0)
    )


def out(folder):
    """A folder that is empty at the start of each call."""
    return folder / "out"
