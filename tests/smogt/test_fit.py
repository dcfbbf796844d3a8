"""The whole fit: accuracy against planted truth, the network, repeatability, the result and the command."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import regnet_fast as rf
from regnet_fast.cli import main
from regnet_fast.runtime import Workers
from regnet_fast.smogt import cobinding, network
from regnet_fast.smogt.cobinding import fit_cobinding, predictors


@pytest.fixture(scope="module")
def simulation():
    return rf.datasets.simulate(n_cells=1500, n_tfs=24, n_genes=250, n_peaks=1200, rng=2000)


@pytest.fixture(scope="module")
def result(simulation):
    priors = {name: getattr(simulation, name) for name in ("tss", "binding", "contacts", "interactions")}
    return rf.smogt.fit(simulation.data, groupby="cell_type", **priors)


@pytest.fixture(scope="module")
def small():
    return rf.datasets.simulate(n_cells=300, n_tfs=8, n_genes=60, n_peaks=300, rng=1)


@pytest.fixture(scope="module")
def graph(small):
    return rf.smogt.build_graph(small.data, tss=small.tss, binding=small.binding)


def correlations(result, rows, columns):
    r = pd.DataFrame(np.corrcoef(result.profiles.T), result.nodes.index, result.nodes.index)
    return r.loc[result.names(rows), result.names(columns)]


def assert_same(first, second):
    for name in ("network", "embeddings", "evidence", "history"):
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name), check_exact=True)


def test_binding_scores_beat_the_teacher(simulation, result):
    def aupr(scores):
        return rf.metrics.per_tf(scores, simulation.truth.binding, min_sites=10, candidates="all")[
            "aupr"
        ].mean()

    r, prior = correlations(result, "TF", "CRE").abs(), result.binding.toarray().T > 0
    assert result.converged
    assert aupr(result.binding_scores()) > aupr(r + prior) + 0.04
    assert aupr(result.binding_scores(graph_only=True)) > aupr(r)


def test_contact_scores_beat_correlation(simulation, result):
    cres, r = result.names("CRE"), correlations(result, "CRE", "CRE").to_numpy()
    pairs = simulation.truth.cre_pairs.apply(cres.get_indexer).to_numpy()
    ours = rf.metrics.pair_auc(lambda a, b: result.contact_scores(cres[a], cres[b]), cres, pairs, rng=0)
    assert ours > rf.metrics.pair_auc(lambda a, b: r[a, b], cres, pairs, rng=0) + 0.1


def test_cobinding_is_a_ridge_logistic_model_for_each_factor(result, monkeypatch):
    monkeypatch.setattr(cobinding, "_TFS_A_TASK", 10)
    design = predictors(result.binding, result.traits).toarray()
    ours = design @ fit_cobinding(result.binding, result.traits, Workers(2))
    for tf in (0, 11):
        others = np.delete(design, [tf, -1], axis=1)
        expected = LogisticRegression(C=0.1).fit(others, design[:, tf]).decision_function(others)
        np.testing.assert_allclose(ours[:, tf] - ours[:, tf].mean(), expected - expected.mean(), atol=0.05)


def test_the_network_holds_the_sites_that_pass(simulation, result):
    sites, scores = result.edges("TF-CRE").set_index(["source", "target"]), result.binding_scores().stack()
    np.testing.assert_allclose(sites["weight"], scores[sites.index], rtol=1e-5)
    assert sites["weight"].min() >= 0.9 and scores.drop(sites.index).max() < 0.9 + 1e-6
    in_prior = sites.index.isin(pd.MultiIndex.from_frame(simulation.binding[["tf", "peak"]]))
    np.testing.assert_array_equal(sites["in_prior"], in_prior)
    r = correlations(result, "TF", "CRE").stack()
    np.testing.assert_allclose(sites["correlation"], r[sites.index], atol=1e-5)


@pytest.mark.parametrize("rows_at_once", [256, 37])
def test_the_cre_pairs_are_the_best_of_all_pairs(result, monkeypatch, rows_at_once):
    monkeypatch.setattr(network, "_CRES_AT_ONCE", rows_at_once)
    monkeypatch.setattr(network, "_PAIR_SHARE", 0.005)
    cres = result.names("CRE")
    chroms = result.nodes.loc[cres, "chrom"]
    stretch = np.flatnonzero(chroms == chroms.iloc[-1])
    first, second = stretch[np.array(np.triu_indices(len(stretch), 1))]
    scores = result.contact_scores(cres[first], cres[second])
    best = np.argsort(-scores)[: int(np.ceil(0.005 * len(stretch) ** 2 / 2))]
    assert scores[best].min() > 0.5
    found = network._best_pairs(stretch, result._scorer)
    assert set(zip(*found[:2], strict=True)) == set(zip(first[best], second[best], strict=True))


def test_attention_is_a_distribution_over_a_targets_prior_edges(graph):
    result = rf.smogt.fit_graph(graph, max_steps=20, min_score=1e-6)
    sites, links = result.edges("TF-CRE"), result.edges("CRE-TG")
    assert (sites["attention"].notna() == sites["in_prior"]).all() and not sites["in_prior"].all()
    for edges in (sites.dropna(), links[links["target"].isin(result.names("TG"))]):
        np.testing.assert_allclose(edges.groupby("target")["attention"].sum(), 1, rtol=1e-5)


def test_regulations_go_through_the_best_cre(result):
    paths = result.edges("TF-CRE").merge(result.edges("CRE-TG"), left_on="target", right_on="source")
    paths = paths.assign(weight=paths["weight_x"] * paths["correlation_y"].abs()).query(
        "source_x != target_y"
    )
    expected = paths.loc[paths.groupby(["source_x", "target_y"])["weight"].idxmax()]
    found = result.regulations().sort_values(["source", "target"])
    columns = ["source_x", "target_y", "weight", "target_x"]
    assert found.to_numpy().tolist() == expected[columns].to_numpy().tolist()


@pytest.mark.parametrize("attention", ["softmax", "cosine"])
def test_threads_do_not_matter(simulation, attention):
    options = {"tss": simulation.tss, "binding": simulation.binding, "attention": attention, "max_steps": 20}
    assert_same(*(rf.smogt.fit(simulation.data, n_threads=count, **options) for count in (1, 3)))


def test_a_resumed_fit_is_the_uninterrupted_one(graph, tmp_path, caplog):
    path = tmp_path / "training.regnet"
    stopped = rf.smogt.fit_graph(graph, max_steps=20, checkpoint=path)
    assert not stopped.converged and "did not converge" in caplog.text
    with caplog.at_level("INFO", "regnet_fast"):
        assert_same(
            rf.smogt.fit_graph(graph, max_steps=40, checkpoint=path), rf.smogt.fit_graph(graph, max_steps=40)
        )
    assert "Resuming after step 20" in caplog.text
    with pytest.raises(ValueError, match="not a checkpoint of this data"):
        rf.smogt.fit_graph(graph, checkpoint=path, rng=1)


def test_a_result_is_not_overwritten_as_a_checkpoint(graph, tmp_path):
    graph.save(tmp_path / "graph.regnet")
    with pytest.raises(ValueError, match="not a checkpoint"):
        rf.smogt.fit_graph(graph, checkpoint=tmp_path / "graph.regnet")


def test_a_bare_graph_fits(small):
    """One factor, no other gene, and no two peaks on one contig."""
    atac = small.data["atac"].copy()
    atac.var = pd.DataFrame(index=[f"contig{i}:100-600" for i in range(atac.n_vars)])
    binding = pd.DataFrame({"tf": "TF1", "peak": atac.var_names[:150]})
    tss = pd.DataFrame({"gene": ["TF1"], "chrom": "contig0", "tss": 0})
    result = rf.smogt.fit(
        {"rna": small.data["rna"], "atac": atac}, tss=tss, binding=binding, max_steps=20, attention="cosine"
    )
    assert set(result.network["relation"]) == {"TF-CRE", "CRE-TG"}
    assert np.isfinite(result.embeddings).all(axis=None) and np.isfinite(result.history).all(axis=None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attention": "dot"}, "'softmax' or 'cosine'"),
        ({"max_steps": 0}, "max_steps"),
        ({"min_score": 90}, "between 0 and 1"),
        ({"device": "gpu"}, "'cpu' or 'cuda'"),
        ({"rng": -1}, "seed"),
        ({"min_score": 0.999999, "max_steps": 20}, "No TF-CRE pair reaches min_score"),
    ],
)
def test_bad_options_name_themselves(graph, options, message):
    with pytest.raises(ValueError, match=message):
        rf.smogt.fit_graph(graph, **options)


def test_a_missing_card_is_an_error(graph):
    if pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is a card")
    with pytest.raises(RuntimeError, match="CUDA is unavailable"):
        rf.smogt.fit_graph(graph, device="cuda")


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_torch_learns_as_the_native_tape_does(graph, monkeypatch, device):
    pytest.importorskip("torch_geometric")
    import torch

    from regnet_fast.smogt import torch_tape, training

    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("torch finds no card")
    native = rf.smogt.fit_graph(graph, max_steps=20)
    monkeypatch.setattr(training, "Tape", lambda n_threads: torch_tape.TorchTape("cpu"))
    theirs = rf.smogt.fit_graph(graph, max_steps=20, device=device)
    np.testing.assert_allclose(theirs.history, native.history, atol=0.002)
    np.testing.assert_allclose(theirs.embeddings, native.embeddings, atol=0.05)


def test_scores_are_looked_up_by_name(result):
    every, cres = result.binding_scores(), result.names("CRE")
    pd.testing.assert_frame_equal(
        result.binding_scores(["tf03", "TF01"]), every.loc[["TF03", "TF01"]], rtol=1e-5
    )
    assert result.contact_scores(cres[[0, 0]], cres[[1, -1]]).tolist() == [
        *result.contact_scores(cres[[1]], cres[[0]]),
        0,
    ]
    with pytest.raises(ValueError, match=r"Gene001.*not among the network's TFs"):
        result.binding_scores("Gene001")
    with pytest.raises(ValueError, match="relation must be"):
        result.edges("TF_CRE")


WITHOUT_TORCH = """
import sys

class Absent:
    def find_spec(name, path=None, target=None):
        if name == "torch":
            raise ModuleNotFoundError("No module named 'torch'", name=name)

sys.meta_path.insert(0, Absent)
import regnet_fast as rf

graph = rf.load(sys.argv[1])
print(len(rf.smogt.fit_graph(graph, max_steps=20).network))
try:
    rf.smogt.fit_graph(graph, device="cuda")
except ImportError as error:
    print(error)
"""


def test_only_a_card_needs_torch(graph, tmp_path):
    graph.save(tmp_path / "graph.regnet")
    command = [sys.executable, "-c", WITHOUT_TORCH, tmp_path / "graph.regnet"]
    count, message = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert int(count) == len(rf.smogt.fit_graph(graph, max_steps=20).network)
    assert 'pip install ".[smogt]"' in message


def test_annotated_data_still_writes(simulation, result, tmp_path):
    data = simulation.data.copy()
    result.annotate(data)
    data.write(tmp_path / "data.h5mu")
    peaks = rf.read(tmp_path / "data.h5mu")["atac"]
    np.testing.assert_array_equal(peaks.varm["smogt_embedding"], result.embeddings.loc[peaks.var_names])


def test_plots(result):
    import matplotlib.pyplot as plt

    curves = rf.pl.smogt_training(result).lines
    np.testing.assert_array_equal(curves[2].get_ydata(), result.history["TF-CRE"])
    gene, tf = result.regulations().iloc[0][["target", "source"]]
    ax = rf.pl.smogt_gene(result, gene.lower(), n_tfs=24)
    assert {gene, tf} <= {text.get_text() for text in ax.texts}
    assert len(ax.collections[2].get_segments()) == (result.edges("CRE-TG")["target"] == gene).sum()
    with pytest.raises(ValueError, match="not among the network's genes"):
        rf.pl.smogt_gene(result, "nothing")
    plt.close("all")


def test_the_commands(small, tmp_path):
    def run(*arguments):
        return main(["smogt", *map(str, arguments)])

    small.data.write(tmp_path / "data.h5mu")
    inputs = [tmp_path / "data.h5mu", "--groupby", "cell_type", "--n-peaks", "all", "--max-steps", 20]
    for name in ("tss", "binding", "contacts", "interactions"):
        getattr(small, name).to_csv(tmp_path / f"{name}.tsv", sep="\t", index=False)
        inputs += [f"--{name}", tmp_path / f"{name}.tsv"]
    assert run("fit", *inputs, "--out", tmp_path / "fit") == 0
    result = rf.load(tmp_path / "fit/result.regnet")
    assert result.derived == [] and len(pd.read_table(tmp_path / "fit/network.tsv")) == len(result.network)
    assert {"driver_tfs", "driver_cres", "target_genes", "comodules"} <= {
        p.stem for p in (tmp_path / "fit").iterdir()
    }

    assert run("perturb", tmp_path / "fit/result.regnet", "--fold", "TF1=0", "--out", tmp_path / "off") == 0
    assert (
        run("perturb", tmp_path / "off/biostream.regnet", "--fold", "TF1=1", "--out", tmp_path / "same") == 0
    )
    off, same = (pd.read_table(tmp_path / name / "perturbation_field.tsv")["dx"] for name in ("off", "same"))
    assert off.any() and not same.any()
    assert run("perturb", tmp_path / "off/biostream.regnet", "--fold", "TF1", "--out", tmp_path / "bad") == 2
    assert run("perturb", tmp_path / "off/biostream.regnet", "--out", tmp_path / "bad") == 2
