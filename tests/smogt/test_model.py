"""Attention against dense formulas and message passing, and what training is shown."""

import numpy as np
import pytest
from scipy import sparse

torch = pytest.importorskip("torch")

from regnet_fast.bench.baselines import smogt as baseline  # noqa: E402
from regnet_fast.smogt import sampling  # noqa: E402
from regnet_fast.smogt.attention import SparseEdges  # noqa: E402
from regnet_fast.smogt.lessons import Lessons  # noqa: E402


@pytest.fixture(scope="module")
def graph():
    return baseline.random_graph(30, 700, 90, 25)


def dense_attention(mask, queries, keys, values, softmax):
    products = queries @ keys.T
    weights = products.masked_fill(~mask, -1e30).softmax(dim=1) if softmax else products.abs()
    return (weights * mask) @ values, weights[mask]


@pytest.mark.parametrize("softmax", [True, False])
@pytest.mark.parametrize(
    ("n_targets", "n_sources", "density", "scale"),
    [(40, 9, 0.2, 1), (7, 50, 1, 1), (1, 1, 1, 1), (5, 4, 0, 1), (0, 4, 1, 1), (30, 30, 0.3, 6)],
)
def test_attention_and_its_gradients_match_the_dense_formula(n_targets, n_sources, density, scale, softmax):
    rng = np.random.default_rng(n_targets)
    mask = rng.random((n_targets, n_sources)) < density
    arrays = [scale * rng.normal(size=(n, 8)) for n in (n_targets, n_sources, n_sources)]
    upstream = rng.normal(size=(n_targets, 8))

    def run(attend, dtype):
        inputs = [torch.tensor(array, dtype=dtype, requires_grad=True) for array in arrays]
        sums, weights = attend(*inputs, softmax)
        gradients = torch.autograd.grad(sums, inputs, torch.tensor(upstream, dtype=dtype))
        return [part.detach().numpy() for part in (sums, weights, *gradients)]

    ours = run(SparseEdges(sparse.csr_array(mask)), torch.float32)
    expected = run(lambda *inputs: dense_attention(torch.tensor(mask), *inputs), torch.float64)
    for found, wanted in zip(ours, expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-4 * np.abs(wanted).max(initial=0.1))


@pytest.mark.parametrize("attention", ["softmax", "cosine"])
def test_a_step_has_the_gradients_of_message_passing(graph, attention):
    pytest.importorskip("torch_geometric")
    ours = baseline.training_step(graph, attention=attention)()
    assert np.count_nonzero(ours) > 0.9 * len(ours)
    assert baseline.same_gradients(ours, baseline.message_passing_step(graph, attention=attention)())


def test_every_tensor_of_a_step_is_made_on_the_models_device(graph):
    """The meta device refuses to mix with the CPU, as a card does, and needs none."""
    pytest.importorskip("torch_geometric")
    lessons, rng = Lessons(graph, "meta"), np.random.default_rng(0)
    model = lessons.new_model("softmax", rng)
    loss = model.losses(lessons.lesson(*sampling.hide_edges(sampling.whole_genome(graph), rng)))["total"]
    assert all(gradient.is_meta for gradient in torch.autograd.grad(loss, list(model.parameters())))


@pytest.mark.parametrize(("changed", "reached"), [("TF", "TF CRE TG"), ("CRE", "CRE TG"), ("TG", "TG")])
def test_messages_travel_down_the_hierarchy_only(graph, changed, reached):
    lessons = Lessons(graph)
    model = lessons.new_model("softmax", np.random.default_rng(0))
    subgraph = lessons.subgraph(sampling.whole_genome(graph), np.arange(90))
    before, _ = model(subgraph)
    subgraph.features[changed] = subgraph.features[changed] + 1
    after, _ = model(subgraph)
    assert [kind for kind in before if not torch.equal(before[kind], after[kind])] == reached.split()


@pytest.mark.parametrize("seed", range(5))
def test_positives_are_hidden_edges_and_negatives_are_no_edges(graph, seed):
    rng, genome = np.random.default_rng(seed), sampling.whole_genome(graph)
    region = genome.part(sampling.draw_stretches(700, 384, rng))
    assert 256 < len(region.cres) <= 384
    shown, examples = sampling.hide_edges(region, rng)
    seen = sampling.without(genome, region.cres, examples).part(region.cres)
    for relation, field in (("TF-CRE", "binding"), ("CRE-CRE", "contacts")):
        pairs = examples[relation]
        whole, visible, left = (getattr(part, field).toarray() > 0 for part in (region, shown, seen))
        np.testing.assert_array_equal(whole[pairs.target, pairs.source], pairs.label)
        assert not visible[pairs.target, pairs.source].any()
        assert visible.sum() + pairs.label.sum() == whole.sum()
        np.testing.assert_array_equal(left, visible)
        assert 0.15 < pairs.label.sum() / whole.sum() < 0.25
        np.testing.assert_allclose(np.bincount(pairs.label.astype(int), pairs.weight), 1, rtol=1e-4)


def test_pseudo_labels_are_the_prior_edges_that_correlate(graph):
    edges = sampling.whole_genome(graph).binding.tocoo()
    r = np.corrcoef(graph.profiles.T)[edges.row + 30, edges.col]
    np.testing.assert_array_equal(edges.data > 1, np.abs(r) > 0.3)
    assert 0 < (edges.data > 1).mean() < 0.5
