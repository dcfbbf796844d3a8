"""The time to choose the number of modules from 2 to 40, at the size of the paper's fetal atlas.

python benchmarks/cregulon_scale.py
"""

from time import perf_counter

import regnet_fast as rf

planted = rf.datasets.planted_effects(n_modules=25, n_groups=54, n_tfs=700)
find_modules = rf.cregulon.find_modules
for job, n_modules in [
    ("choose from 2 to 40", None),
    ("25 given", 25),
    ("20 given: no gap, so 50 starts", 20),
]:
    start = perf_counter()
    result = find_modules(planted.effects, n_modules=n_modules, n_threads=1)
    print(f"{job}: {perf_counter() - start:.1f} s, {result.n_modules} modules, {result.n_iter} steps")
