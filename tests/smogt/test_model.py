"""The model against its formulas and against message passing, the optimiser, and what training is shown."""

import numpy as np
import pytest
from scipy import special

from regnet_fast.bench.baselines import smogt as baseline
from regnet_fast.kernels._tape import Tape
from regnet_fast.smogt import sampling
from regnet_fast.smogt.learner import Learner
from regnet_fast.smogt.lessons import Lessons
from regnet_fast.smogt.training import new_model


@pytest.fixture(scope="module")
def graph():
    return baseline.random_graph(30, 700, 90, 25)


def start(graph, attention, tape=None):
    lessons, rng = Lessons(graph), np.random.default_rng(0)
    lesson = lessons.lesson(*sampling.hide_edges(sampling.whole_genome(graph).part(np.arange(50, 400)), rng))
    return new_model(tape or Tape(1), lessons, attention, rng), lesson


def dense_loss(model, vector, lesson):
    """The paper's model in float64, with dense masks and every projection as it is written there."""
    w = {name: vector[span].reshape(shape) for name, (span, shape) in model._places.items()}
    masks = {name: edges.matrix().toarray() for name, edges in lesson.subgraph.edges.items()}

    def affine(name, x):
        return x @ w[name] + w[f"{name}.bias"]

    h = dict(lesson.subgraph.features)
    for depth in range(4):
        h = {kind: affine(f"{depth}.{kind}", x) for kind, x in h.items()}
        h = {kind: np.where(x > 0, x, np.expm1(x)) for kind, x in h.items()}
        h["TF"] = h["TF"] + (0 if depth else w["identity"])
        h["TF"] = h["TF"] + affine(f"{depth}.gcn", masks["TF-TF"] @ h["TF"]).clip(0)
        for relation in ("TF-CRE", "CRE-CRE", "CRE-TG"):
            name, (source, target), mask = f"{depth}.{relation}", relation.split("-"), masks[relation] > 0
            q, k, v = (
                h[target] @ w[f"{name}.query"],
                h[source] @ w[f"{name}.key"],
                h[source] @ w[f"{name}.value"],
            )
            if model.form == "softmax":
                a = special.softmax(np.where(mask, q @ k.T / q.shape[1] ** 0.5, -1e30), axis=1)
            else:
                lengths = np.outer(np.linalg.norm(q, axis=1), np.linalg.norm(k, axis=1))
                a = np.abs(q @ k.T) / lengths / model.degrees[relation]
            gate = special.expit(w[f"{name}.gate"])
            h[target] = (1 - gate) * h[target] + gate * affine(f"{name}.output", ((a * mask) @ v).clip(0))
    z = {kind: affine("embed", x) for kind, x in h.items()}
    rebuilt = affine("decoder.0", np.vstack([z["TF"], z["TG"]]))
    for depth in (1, 2, 3):
        rebuilt = affine(f"decoder.{depth}", rebuilt.clip(0))
    loss = 0.1 * np.mean((rebuilt - lesson.profiles) ** 2)
    for name, pairs in lesson.examples.items():
        logits = (z["CRE"] @ z[name.split("-")[0]].T)[pairs.target, pairs.source]
        loss -= 0.9 / 4 * pairs.weight @ special.log_expit(np.where(pairs.label, logits, -logits))
    return loss


@pytest.mark.parametrize("attention", ["softmax", "cosine"])
def test_the_loss_and_its_gradient_are_those_of_the_formulas(graph, attention):
    (model, lesson), rng = start(graph, attention), np.random.default_rng(1)
    weights = (model.start + rng.normal(0, 0.05, len(model.start))).astype(np.float32)
    loss, gradient = model.gradient(weights, lesson)
    assert loss == pytest.approx(dense_loss(model, weights.astype(float), lesson), rel=1e-5)
    assert loss == model.losses(weights, lesson)["total"]
    for part in ("identity", "gate", "query", "key", "value", "gcn", "bias", "decoder"):
        way = np.zeros(len(weights))
        for name, (span, _) in model._places.items():
            way[span] = gradient[span] * (part in name)
        way /= np.linalg.norm(way)
        ahead, behind = (dense_loss(model, weights + step * way, lesson) for step in (1e-6, -1e-6))
        assert gradient @ way == pytest.approx((ahead - behind) / 2e-6, rel=1e-3), part


def test_the_optimiser_is_torchs_adam_on_clipped_gradients():
    torch, rng = pytest.importorskip("torch"), np.random.default_rng(0)
    learner = Learner(rng.normal(size=50).astype(np.float32))
    weights = torch.tensor(learner.weights, requires_grad=True)
    adam = torch.optim.Adam([weights], lr=5e-3, betas=(0.9, 0.99))
    for number, scale in enumerate([1e-8, 5, 0.01, 1, 0.1], 1):
        gradient = rng.normal(0, scale, 50).astype(np.float32)
        weights.grad = torch.tensor(gradient)
        torch.nn.utils.clip_grad_norm_(weights, 1)
        adam.step()
        learner.step(gradient, number)
        np.testing.assert_allclose(learner.weights, weights.detach(), atol=1e-6)


@pytest.mark.parametrize("attention", ["softmax", "cosine"])
def test_a_step_has_the_gradients_of_message_passing(graph, attention):
    pytest.importorskip("torch_geometric")
    ours = baseline.training_step(graph, attention=attention)()
    assert np.count_nonzero(ours) > 0.9 * len(ours)
    assert baseline.same_gradients(ours, baseline.message_passing_step(graph, attention=attention)())


def test_every_tensor_of_a_step_is_made_on_the_models_device(graph):
    """The meta device refuses to mix with the CPU, as a card does, and needs none."""
    pytest.importorskip("torch_geometric")
    from regnet_fast.smogt.torch_tape import TorchTape

    for attention in ("softmax", "cosine"):
        model, lesson = start(graph, attention, TorchTape("meta"))
        answers = model.on_tape(model.start, tracked=True).answer(lesson)
        assert all(answer.is_meta and answer.requires_grad for answer in answers.values())


@pytest.mark.parametrize(("changed", "reached"), [("TF", "TF CRE TG"), ("CRE", "CRE TG"), ("TG", "TG")])
def test_messages_travel_down_the_hierarchy_only(graph, changed, reached):
    model, lesson = start(graph, "softmax")
    before, _ = model.embed(model.start, lesson.subgraph)
    lesson.subgraph.features[changed] += 1
    after, _ = model.embed(model.start, lesson.subgraph)
    assert [kind for kind in before if not np.array_equal(before[kind], after[kind])] == reached.split()


@pytest.mark.parametrize("seed", range(5))
def test_positives_are_hidden_edges_and_negatives_are_no_edges(graph, seed):
    rng, genome = np.random.default_rng(seed), sampling.whole_genome(graph)
    region = genome.part(sampling.draw_stretches(700, 384, rng))
    assert 256 < len(region.cres) <= 384
    np.testing.assert_array_equal(
        region.contacts.matrix().toarray(), genome.contacts.toarray()[np.ix_(region.cres, region.cres)]
    )
    shown, examples = sampling.hide_edges(region, rng)
    seen = sampling.without(genome, region.cres, examples).part(region.cres)
    for relation, field in (("TF-CRE", "binding"), ("CRE-CRE", "contacts")):
        pairs = examples[relation]
        whole, visible, left = (getattr(part, field).matrix().toarray() > 0 for part in (region, shown, seen))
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
