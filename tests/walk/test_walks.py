import numpy as np
import pandas as pd
import pytest

import regnet_fast as rf
from regnet_fast import walk


def edges(*rows):
    return pd.DataFrame([row.split() for row in rows])


def scores(network, seeds, **options):
    return walk.rank(network, seeds, **options).scores["score"].to_numpy()


def random_edges(rng, first, second, count):
    ends = [[f"{name}{i}" for i in rng.integers(12, size=count)] for name in (first, second)]
    return pd.DataFrame({"source": ends[0], "target": ends[1], "weight": rng.random(count)})


def random_network(seed, order="tcg", directed=False):
    rng = np.random.default_rng(seed)

    def draw(first, second):
        return walk.Edges(random_edges(rng, first, second, 15), directed=directed and rng.random() < 0.5)

    layers = {name: [draw(name, name) for _ in range(rng.integers(1, 4))] for name in "tcg"}
    links = {("t", "c"): draw("t", "c"), ("c", "g"): draw("c", "g")}
    nodes = {name: [f"{name}{i}" for i in range(12)] for name in "tcg"}
    return walk.multilayer({name: layers[name] for name in order}, links, nodes=nodes)


def test_a_directed_chain_is_walked_along_its_arrows():
    chain = walk.multilayer({"x": walk.Edges(edges("a b", "b c"), directed=True)})
    np.testing.assert_allclose(scores(chain, ["a"]), [0.7, 0.21, 0.063])
    np.testing.assert_allclose(scores(chain, "c"), [0, 0, 0.7])


@pytest.mark.parametrize("seed", range(8))
def test_no_column_sums_to_more_than_one_and_the_walk_solves_its_system(seed):
    network = random_network(seed, directed=True)
    moves = walk.transition(network).toarray()
    assert moves.min() >= 0 and moves.sum(axis=0).max() < 1 + 1e-12
    start = np.zeros(len(moves))
    start[network.states("c")[:, 0]] = network["c"].tau
    expected = np.linalg.solve(np.eye(len(moves)) - 0.6 * moves, 0.4 * start)
    np.testing.assert_allclose(scores(network, ["c0"], restart=0.4), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("request_", "source", "output", "jumps"),
    [
        ("target_genes", "t", "g", [[3, 0, 0], [3, 3, 3], [0, 3, 3]]),
        ("binding_regions", "t", "c", [[3, 3, 0], [3, 3, 6], [0, 0, 0]]),
        ("grn", "g", "t", [[3, 2, 0], [3, 2, 3], [0, 2, 3]]),
        ("enhancers", "g", "c", [[0, 0, 0], [6, 6, 6], [0, 0, 0]]),
    ],
)
def test_a_request_is_one_walk_from_each_seed_in_any_order_of_multiplexes(request_, source, output, jumps):
    together = walk.hummus(random_network(1, order="gtc"), request_, roles=("t", "c", "g")).scores
    assert together.to_numpy().any()
    for seed in (f"{source}0", f"{source}7"):
        alone = walk.rank(random_network(1), [seed], jumps=np.divide(jumps, 6)).ranking().set_index("node")
        assert together.columns.str.startswith(output).all()
        np.testing.assert_allclose(together.loc[seed], alone.loc[together.columns, "score"], atol=1e-6)


def test_top_keeps_each_seeds_best_across_batches_and_saves(tmp_path, monkeypatch):
    ring = pd.DataFrame({"source": range(300), "target": np.roll(range(300), 1), "weight": range(1, 301)})
    network = walk.multilayer({"x": ring})
    full = walk.from_each(network, source="x", output="x")
    monkeypatch.setattr(walk.each, "_SCORES_AT_ONCE", 1)
    walk.from_each(network, source="x", output="x", top=2, n_threads=2).save(tmp_path / "walk")
    expected = full.table().groupby("source").head(2).reset_index(drop=True)
    pd.testing.assert_frame_equal(rf.load(tmp_path / "walk").table(), expected, check_dtype=False)
    np.testing.assert_allclose(walk.from_each(network, source="x", output="x").values, full.values, atol=1e-6)


def test_a_shared_name_and_an_isolated_node_are_ordinary():
    network = walk.multilayer(
        {"tf": edges("a b"), "gene": edges("a a", "x y")}, {("tf", "gene"): edges("a a")}
    )
    jumps = [[0.5, 0], [0.5, 1]]
    found = scores(network, {"tf": ["a"]}, jumps=jumps)
    np.testing.assert_allclose(found, np.array([1, 0.15, 0.15, 0, 0]) * 0.7 / (1 - 0.045))
    assert scores(network, ["a"], jumps=jumps)[2] > 0.35


def test_the_last_of_repeated_edges_counts_and_links_may_be_swapped():
    layers = {"x": edges("a b 1", "b a 5", "b c 2"), "y": []}
    network = walk.multilayer(
        layers, {("x", "y"): edges("p a 1", "b p 2", "a zz 1", "a p 3")}, nodes={"y": "p"}
    )
    assert network["x"].layers[0].toarray().tolist() == [[0, 5, 0], [5, 0, 2], [0, 2, 0]]
    assert network.links["x", "y"].toarray().tolist() == [[3, 2, 0]]
    assert network.left_out.frame()["count"].tolist() == [1]


def test_names_in_files_stay_text(tmp_path):
    (tmp_path / "layer.tsv").write_text('NA\t007\r\n7\t"x\r\n\r\nδ T\tnan\r\n', encoding="utf-8-sig")
    (tmp_path / "empty.tsv").touch()
    network = walk.multilayer({"x": [tmp_path / "layer.tsv", tmp_path / "empty.tsv"]})
    assert network["x"].nodes.tolist() == ['"x', "007", "7", "NA", "nan", "δ T"]


@pytest.mark.parametrize(("how", "expected"), [("gmean", 2), ("hmean", 1.6), ("mean", 2.5), ("sum", 5)])
def test_layers_are_combined(how, expected):
    combined = walk.result.combine_layers(np.array([[1.0, 0], [4, 3]]), how)
    np.testing.assert_allclose(combined, [expected, 3 * (how == "sum")])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: walk.multilayer({"x": edges("a b -1")}), "weight '-1'"),
        (lambda: walk.multilayer({"x": edges("u v weight", "a b 1")}), "no header"),
        (lambda: walk.multilayer({"x": edges("a b", "c")}), "lacks a node"),
        (lambda: walk.multilayer({"x": []}), "no node"),
        (lambda: walk.rank(random_network(0), ["t0", "T1"]), "such as 'T1'"),
        (lambda: walk.rank(random_network(0), []), "no seeds"),
        (lambda: walk.hummus(random_network(0), "grn", ["t0"]), "not in the multiplex 'g'"),
        (lambda: walk.hummus(random_network(0, order="gtc"), "grn"), "give roles"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
