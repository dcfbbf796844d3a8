"""Each kernel on the GPU, transfers included, beside all the host's cores and beside torch.

``scripts/gpu_host`` builds the library and runs this. It needs only NumPy, SciPy and torch.
"""

import argparse
import sys
from importlib import import_module
from time import perf_counter

from regnet_fast import kernels
from regnet_fast.runtime import thread_count

KERNELS = ["csi", "factorize", "fused_lasso", "random_walk"]
WARM_UP_SECONDS = 2
ROW = "{:<12} {:>8} {:>8} {:>7} {:>8} {:>8}  {:<6} {}"


def timed(job, **options):
    """The result and its time. A short job runs twice, since the first call also loads code."""
    for _ in range(2):
        start = perf_counter()
        result = job(**options)
        seconds = perf_counter() - start
        if seconds > WARM_UP_SECONDS:
            break
    return result, seconds


def compare(contest, has_card):
    """Print the contest's row, and return whether the GPU agrees with the peer."""
    _, cpu = timed(contest.ours, device="cpu")
    figures, agrees = ["-", f"{cpu:.3f}", "-", "-", "-", "-"], True
    if has_card:
        peer = contest.baselines[0]
        ours, gpu = timed(contest.ours)
        theirs, other = timed(peer.run)
        other /= peer.share
        agrees = bool(contest.agrees(ours, theirs))
        figures = [
            f"{gpu:.3f}",
            f"{cpu:.3f}",
            f"{cpu / gpu:.1f}x",
            f"{other:.3f}",
            f"{other / gpu:.1f}x",
            str(agrees),
        ]
        if "torch" in sys.modules:
            sys.modules["torch"].cuda.empty_cache()  # what it keeps would shrink our batches
    print(
        ROW.format(contest.kernel, *figures, f"{contest.size} (peer: {contest.baselines[0].name})"),
        flush=True,
    )
    return agrees


def main():
    card, n_threads = kernels.info()["cuda_device"], thread_count(None)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--scales",
        nargs="+",
        choices=["quick", "paper", "large"],
        default=["paper", "large"] if card else ["paper"],
    )
    parser.add_argument("--kernels", nargs="+", choices=KERNELS, default=KERNELS)
    options = parser.parse_args()

    print(f"Card: {card or 'none'}. CPU: {n_threads} threads, {kernels.info()['instruction_set']}.")
    print(ROW.format("kernel", "GPU s", "CPU s", "gain", "peer s", "gain", "agrees", "size"))
    agreements = []
    for scale in options.scales:
        for name in options.kernels:
            cases = import_module(f"regnet_fast.bench.cases.{name}")
            for contest in cases.contests(scale, n_threads=n_threads, device="cuda"):
                agreements.append(compare(contest, has_card=card is not None))
    sys.exit(0 if all(agreements) else "The GPU and a peer disagree.")


if __name__ == "__main__":
    main()
