"""How far the model's answers are from a lesson's, and which way each should move."""

import numpy as np

from regnet_fast.smogt.lessons import Lesson

RECONSTRUCTION_SHARE = 0.1  # the paper's lambda
POSITIVE_SHARE = 0.5  # the paper's alpha

Losses = dict[str, float]


def losses_of(answers: dict[str, np.ndarray], lesson: Lesson) -> tuple[Losses, dict[str, np.ndarray]]:
    """Each relation's cross-entropy, the profiles' mean squared error and the ``total``; and its slopes."""
    losses, slopes = {}, {}
    edge_share = (1 - RECONSTRUCTION_SHARE) / len(lesson.examples)
    for name, pairs in lesson.examples.items():
        logits, label = answers[name], pairs.label
        weight = pairs.weight * (POSITIVE_SHARE * label + (1 - POSITIVE_SHARE) * (1 - label))
        softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
        losses[name] = float((weight * (softplus - label * logits)).sum())
        slopes[name] = edge_share * weight * (np.exp(logits - softplus) - label)
    of_edges = edge_share * sum(losses.values())

    errors = answers["expression"] - lesson.profiles
    count = max(1, errors.size)
    losses["expression"] = float(np.vecdot(errors, errors).sum()) / count
    slopes["expression"] = np.multiply(errors, 2 * RECONSTRUCTION_SHARE / count, out=errors)
    return losses | {"total": of_edges + RECONSTRUCTION_SHARE * losses["expression"]}, slopes
