"""The optimiser."""

import torch
from torch.optim.adam import adam

from regnet_fast.smogt.model import Lesson, Model

LEARNING_RATE = 5e-3
AVERAGING = 0.1


class Learner:
    """A model with Adam's moments, a running average of its weights, and the best such average so far.

    Steps on a small part of the genome are noisy; their average is a better model than any one of them.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.weights: list[torch.Tensor] = list(model.parameters())
        self.averaged, self.best = ([w.detach().clone() for w in self.weights] for _ in range(2))
        self.means, self.squares = ([torch.zeros_like(w) for w in self.weights] for _ in range(2))
        self.counts = [w.new_zeros(()) for w in self.weights]

    def state(self) -> list[torch.Tensor]:
        return [*self.weights, *self.averaged, *self.best, *self.means, *self.squares, *self.counts]

    def step(self, lesson: Lesson) -> float:
        loss = self.model.losses(lesson)["total"]
        gradients = list(torch.autograd.grad(loss, self.weights, materialize_grads=True))
        with torch.no_grad():
            torch._foreach_div_(gradients, torch.stack(torch._foreach_norm(gradients)).norm().clamp(min=1))
            # The function, because the Adam class imports torch's compiler, which is slow to load.
            adam(
                self.weights, gradients, self.means, self.squares, [], self.counts, fused=True, amsgrad=False,
                beta1=0.9, beta2=0.99, lr=LEARNING_RATE, weight_decay=0, eps=1e-8, maximize=False,
            )  # fmt: skip
            torch._foreach_lerp_(self.averaged, self.weights, AVERAGING)
        return loss.item()

    @torch.no_grad()
    def examine(self, exam: Lesson) -> dict[str, float]:
        current = [w.clone() for w in self.weights]
        torch._foreach_copy_(self.weights, self.averaged)
        losses = self.model.losses(exam)
        torch._foreach_copy_(self.weights, current)
        return {name: loss.item() for name, loss in losses.items()}

    def keep(self) -> None:
        torch._foreach_copy_(self.best, self.averaged)

    @torch.no_grad()
    def best_model(self) -> Model:
        torch._foreach_copy_(self.weights, self.best)
        return self.model
