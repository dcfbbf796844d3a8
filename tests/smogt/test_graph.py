"""Feature selection, the graph's edges against plain tables, and the authors' files."""

import numpy as np
import pandas as pd
import pytest

import regnet_fast as rf
from regnet_fast.smogt.features import most_variable
from regnet_fast.smogt.partners import CONTACT_REACH, PARTNERS


@pytest.fixture(scope="module")
def simulation():
    return rf.datasets.simulate(n_cells=600, n_tfs=16, n_genes=150, n_peaks=600, rng=3)


def build(simulation, data=None, **options):
    given = {"tss": simulation.tss, "binding": simulation.binding, "groupby": "cell_type"}
    return rf.smogt.build_graph(simulation.data if data is None else data, **given | options)


@pytest.fixture(scope="module")
def graph(simulation):
    return build(simulation, contacts=simulation.contacts, interactions=simulation.interactions)


def named(matrix, rows, columns):
    row, column = matrix.nonzero()
    return set(zip(rows[row], columns[column], strict=True))


def edge_sets(graph):
    nodes, cres = graph.nodes.index, graph.names("CRE")
    return {
        "binding": named(graph.binding, cres, graph.names("TF")),
        "links": named(graph.links, nodes, cres),
        "contacts": set(map(frozenset, named(graph.contacts, cres, cres))),
        "interactions": set(map(frozenset, named(graph.interactions, nodes, nodes))),
    }


def test_edges_are_those_of_the_priors(simulation, graph):
    edges, cres = edge_sets(graph), graph.nodes[graph.nodes["type"] == "CRE"]
    sites = simulation.binding
    assert edges["binding"] == set(zip(sites["peak"], sites["tf"], strict=True))
    at = cres.index.get_indexer(sites["peak"]), graph.names("TF").get_indexer(sites["tf"])
    np.testing.assert_allclose(graph.binding[at], sites["score"], rtol=1e-6)

    near = cres.reset_index().merge(simulation.tss, on="chrom").query("start - 25000 <= tss < end + 25000")
    assert edges["links"] == set(zip(near["gene"], near["name"], strict=True))

    def peak_on(chrom, start, end):
        return cres.index[(cres["chrom"] == chrom) & (cres["start"] < end) & (cres["end"] > start)][0]

    loops = simulation.contacts.to_numpy()
    assert edges["contacts"] == {frozenset([peak_on(*loop[:3]), peak_on(*loop[3:])]) for loop in loops}
    assert edges["interactions"] == set(map(frozenset, simulation.interactions.to_numpy()))
    assert graph.derived == []


def test_profiles_are_normalised_sums_of_cells(simulation, graph):
    for modality, profiles in (("rna", graph.expression), ("atac", graph.accessibility)):
        sums = simulation.data[modality].to_df().groupby(graph.assignment).sum()
        depth = sums.sum(axis=1)
        expected = np.log1p(sums.div(depth, axis=0) * depth.median())
        np.testing.assert_allclose(profiles, expected[profiles.columns], rtol=1e-4)


def test_cres_are_in_genome_order_whatever_the_order_of_the_peaks(simulation, graph):
    atac = simulation.data["atac"]
    data = {"rna": simulation.data["rna"], "atac": atac[:, np.random.default_rng(0).permutation(atac.n_vars)]}
    shuffled = build(simulation, data, contacts=simulation.contacts, interactions=simulation.interactions)
    assert edge_sets(shuffled) == edge_sets(graph)
    cres = shuffled.nodes[shuffled.span("CRE")]
    assert (cres["chrom"] != cres["chrom"].shift()).sum() == cres["chrom"].nunique()
    assert cres.groupby("chrom")["start"].is_monotonic_increasing.all()


def test_default_contacts_are_the_best_correlated_neighbours(simulation):
    graph = build(simulation)
    cres, r = graph.nodes[graph.span("CRE")], graph.accessibility.corr()
    expected = set()
    for name, cre in cres.iterrows():
        near = (cres["chrom"] == cre["chrom"]) & ((cres["start"] - cre["start"]).abs() <= CONTACT_REACH)
        best = r.loc[near, name].drop(name).nlargest(PARTNERS)
        expected |= {frozenset([name, other]) for other in best.index[best > 2 / len(graph.profiles) ** 0.5]}
    assert edge_sets(graph)["contacts"] == expected
    assert graph.derived == ["CRE-CRE", "TF-TF", "TG-TG"]
    first, second = graph.interactions.nonzero()
    kind = graph.nodes["type"].to_numpy()
    assert (kind[first] == kind[second]).all() and set(kind[first]) == {"TF", "TG"}


def test_variable_features_are_chosen_for_their_spread_and_not_their_level():
    rng = np.random.default_rng(0)
    means = np.tile(rng.lognormal(0.5, 1, 2000), (200, 1))
    planted = np.arange(0, 2000, 20)
    means[:100, planted] *= 5
    chosen = most_variable(np.log1p(rng.poisson(means)).astype(np.float32), 100)
    assert len(chosen) == 100 and np.isin(chosen, planted).mean() > 0.85


def test_selection_keeps_tfs_and_markers_and_counts_the_rest(simulation, graph):
    few = build(simulation, n_peaks=200, n_genes=10)
    assert set(few.names("TF")) == set(simulation.tfs)
    assert 200 <= len(few.names("CRE")) <= 400
    assert len(few.names("TG")) > 10 and few.markers["gene"].isin(few.nodes.index).all()
    counts = few.left_out.groupby("what")["count"].sum()
    assert counts["peaks"] == 600 - len(few.names("CRE"))
    assert counts["genes"] + counts.get("chosen genes", 0) == 150 - len(few.names("TG"))
    assert edge_sets(few)["binding"] == {
        edge for edge in edge_sets(graph)["binding"] if edge[0] in few.nodes.index
    }


def test_names_keep_the_datas_spelling_and_unexpressed_factors_stay(simulation):
    binding = simulation.binding.assign(tf=simulation.binding["tf"].str.lower().replace("tf01", "Absent"))
    graph = build(
        simulation, binding=binding, tss=simulation.tss.assign(chrom=simulation.tss["chrom"].str[3:])
    )
    assert set(graph.names("TF")) == {"Absent", *simulation.tfs[1:]}
    assert list(graph.nodes.index[~graph.nodes["measured"]]) == ["Absent"]
    assert "Absent" not in graph.expression and "TF01" in graph.names("TG")
    assert graph.nodes["chrom"].drop("Absent").str.startswith("chr").all()


def test_correlation_as_the_prior_is_recorded(simulation):
    graph = build(simulation, binding="correlation", tfs=simulation.tfs)
    assert graph.params["binding"] == "correlation" and "TF-CRE" in graph.derived
    cres, tfs = graph.binding.nonzero()
    r = np.corrcoef(graph.profiles.T)[cres + graph.span("CRE").start, tfs]
    np.testing.assert_allclose(graph.binding.data, r - 0.2, atol=1e-4)


def test_unpaired_data_is_refused(simulation):
    atac = simulation.data["atac"].copy()
    atac.obs_names = [f"other{i}" for i in range(atac.n_obs)]
    with pytest.raises(ValueError, match=r"SMOGT needs paired data.*unpaired"):
        build(simulation, {"rna": simulation.data["rna"], "atac": atac})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tss": None}, "needs tss"),
        ({"binding": None}, "scan_motifs"),
        ({"n_peaks": 0}, "n_peaks must be a positive integer"),
        ({"n_peaks": 3}, "raise n_peaks"),
        ({"n_metacells": 3, "groupby": None}, "at least 4 metacells"),
        ({"interactions": pd.DataFrame({"source": ["x"], "target": ["y"]})}, "interaction table"),
    ],
)
def test_bad_input_names_its_cause(simulation, options, message):
    with pytest.raises(ValueError, match=message):
        build(simulation, **options)


def write_authors_files(graph, folder):
    """As R's write.csv lays them out, with CREs named chr-start-end and nodes in another order."""
    edges = edge_sets(graph)
    pairs = [pair[::-1] for pair in edges["binding"] | edges["links"]]
    pairs += [tuple(pair) for pair in edges["contacts"] | edges["interactions"]]
    table = pd.DataFrame(pairs, columns=["from", "to"]).replace(":", "-", regex=True)
    table.assign(edge_id_T=1).to_csv(folder / "graph_0_edges.csv")
    names = graph.nodes.index.str.replace(":", "-").rename(None)
    nodes = pd.DataFrame({"name": names, "type": graph.nodes["type"].replace("TG", "Target").to_numpy()})
    nodes.assign(cluster=1)[::-1].to_csv(folder / "graph_0_node_names.csv")
    pd.DataFrame(graph.profiles.T, names).add_prefix("SEACell-").to_csv(folder / "graph_0_nodes.csv")


def test_the_authors_files_give_the_same_graph(graph, tmp_path):
    write_authors_files(graph, tmp_path)
    read = rf.smogt.read_graph(tmp_path)
    read.nodes.index = read.nodes.index.str.replace("-", ":", n=1)
    assert edge_sets(read) == edge_sets(graph)
    np.testing.assert_allclose(
        read.profiles[:, read.nodes.index.get_indexer(graph.nodes.index)], graph.profiles
    )


def test_the_authors_files_run_from_the_command_line(graph, tmp_path):
    from regnet_fast.cli import main

    write_authors_files(graph, tmp_path)
    assert main(["smogt", "graph", str(tmp_path), "--max-steps", "20", "--out", str(tmp_path / "out")]) == 0
    result = rf.load(tmp_path / "out" / "result.regnet")
    assert result.edges("TF-CRE")["in_prior"].mean() > 0.9
    assert rf.pl.smogt_gene(result, result.edges("CRE-TG")["target"].iloc[-1]).get_xlabel().endswith("(kb)")


def test_files_of_two_graphs_are_refused(graph, tmp_path):
    write_authors_files(graph, tmp_path)
    with (tmp_path / "graph_0_edges.csv").open("a") as file:
        file.write("0,TF01,chr9-1-2,1\n")
    with pytest.raises(ValueError, match=r"lacks the nodes.*chr9-1-2"):
        rf.smogt.read_graph(tmp_path)
