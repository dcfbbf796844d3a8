"""Time the calls, one shape after another, and print one Markdown table."""

import argparse
import gc
import logging
import re
import sys
import time
import warnings
from collections import defaultdict
from pathlib import Path

from .cache import PAPER, SMALL, Inputs
from .coverage import missing
from .measure import cpu_time, measure
from .table import CALLS

SIZES = ("small", "paper", "large")
_LONGEST_WARM_UP = 1.5


def options():
    parser = argparse.ArgumentParser("python -m benchmarks.calls", description=__doc__)
    parser.add_argument("cache", type=Path, help="a folder for the generated inputs and fitted results")
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the calls' names")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--grow", choices=list(CALLS)[:-1], help="one dimension for all the large inputs")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
    return parser.parse_intermixed_args()


def shapes(dimension):
    if dimension == "nothing":
        return {"small": SMALL}
    return {"small": SMALL, "paper": PAPER, "large": PAPER.tenfold(dimension)}


def time_all(rows, sizes, cache, clock):
    """Costs by name and size. A call that fails has none."""
    jobs, costs = defaultdict(list), defaultdict(dict)
    for size in sizes:
        for name, (dimension, call) in rows.items():
            if shape := shapes(dimension).get(size):
                jobs[size, shape].append((name, call))
    for (size, shape), calls in jobs.items():
        inputs = Inputs(shape, cache)
        for name, call in calls:
            try:
                cost = measure(name, call, inputs, clock)
                if size == "small" and callable(call) and cost.seconds < _LONGEST_WARM_UP:
                    cost = measure(name, call, inputs, clock)
            except Exception as error:
                print(f"FAILED {name}, {size}: {error!r}", file=sys.stderr)
            else:
                costs[name][size] = cost
                print(f"{name}, {size}: {cost.seconds:.3f} s, {cost.megabytes:.0f} MB", file=sys.stderr)
    return costs, sum(map(len, jobs.values())) - sum(map(len, costs.values()))


def markdown(rows, costs):
    yield "| Call | Small | Paper | Large | Ten times the | Ratio | MB, large |"
    yield "|---|--:|--:|--:|---|--:|--:|"
    for name, (dimension, _) in sorted(rows.items()):
        found = costs[name]
        seconds = " | ".join(_rounded(found[size].seconds) if size in found else "" for size in SIZES)
        paper, large = found.get("paper"), found.get("large")
        ratio = f"{large.seconds / paper.seconds:.1f}" if paper and large else ""
        grown, memory = (dimension, f"{large.megabytes:,.0f}") if large else ("", "")
        function, comma, case = name.partition(",")
        yield f"| `{function}`{comma}{case} | {seconds} | {grown} | {ratio} | {memory} |"


def _rounded(seconds):
    return f"{seconds:.{1 if seconds >= 1 else 2 if seconds >= 0.1 else 3}f}"


def main():
    given = options()
    untimed, unknown = missing()  # which also imports every package, so that no call pays for that
    logging.getLogger("regnet_fast").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    gc.freeze()  # or collecting before each call would walk through every imported module
    rows = {
        name: (given.grow or dimension, call)
        for dimension, calls in CALLS.items()
        for name, call in calls.items()
        if re.search(given.pattern, name)
    }
    clock = cpu_time if given.cpu else time.perf_counter
    costs, n_failed = time_all(rows, given.sizes, given.cache.resolve(), clock)
    print(*markdown(rows, costs), sep="\n")
    if n_failed or untimed or unknown:
        sys.exit(f"{n_failed} calls failed. table.py lacks {untimed}, and has the unknown names {unknown}.")


if __name__ == "__main__":
    main()
