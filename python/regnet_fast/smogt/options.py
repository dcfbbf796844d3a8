"""Checks of the options, made before any work starts."""

from numbers import Integral

from regnet_fast.runtime import require

ATTENTION_FORMS = ("softmax", "cosine")


def check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and (not isinstance(count, Integral) or count < 1):
            raise ValueError(f"{name} must be a positive integer, not {count!r}.")


def check_training(attention: str, max_steps: int, min_score: float, device: str, rng: int) -> None:
    check_counts(max_steps=max_steps)
    if attention not in ATTENTION_FORMS:
        raise ValueError(f"attention must be 'softmax' or 'cosine', not {attention!r}.")
    if not 0 < min_score < 1:
        raise ValueError(f"min_score must lie between 0 and 1, not {min_score!r}.")
    if not isinstance(rng, Integral) or rng < 0:
        raise ValueError(f"rng must be a seed, an integer of 0 or more, not {rng!r}.")
    if device not in ("cpu", "cuda"):
        raise ValueError(f"device must be 'cpu' or 'cuda', not {device!r}.")
    if device == "cuda":
        torch = require("torch", "smogt")
        if not torch.cuda.is_available():
            raise RuntimeError(
                f"CUDA is unavailable (torch {torch.__version__} finds no card). Use device='cpu'."
            )
        require("torch_geometric", "smogt")
