"""Start-up, threads, and data that is larger than the memory it may use."""

import subprocess
import sys
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import groupmodels as gm
from benchmarks.harness import compare, heading, simulate, size

FIRST_FIT = "import groupmodels as gm; gm.fit([[1, 2], [3, 1], [4, 7], [0, 1]], 'laplace')"
CHUNKED = """
import time, dask.array as da, groupmodels as gm
rng = da.random.default_rng(0)
data = rng.standard_normal(({n}, 32, 32), chunks=(2500, 32, 32))
data *= da.sqrt(rng.standard_exponential(({n}, 1, 1), chunks=(2500, 1, 1)))
start = time.perf_counter()
fit = gm.fit(data, "matrix_laplace")
seconds = time.perf_counter() - start
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if "VmHWM" in line)
print(f"| {n:,} | {{data.nbytes / 1e9:.2g}} | {{fit.n_iter}} | {{seconds:.3g}} | {{peak >> 10}} |")
"""


def python(script):
    subprocess.run([sys.executable, "-c", script], check=True)


def on_threads(count, function, *arguments):
    with threadpool_limits(count):
        function(*arguments)


def run(extra):
    heading("Start-up and threads")
    scipy = partial(python, "import scipy.linalg, scipy.special")
    compare("import and a first fit", partial(python, FIRST_FIT), "importing SciPy", scipy, 1 / 1.3)
    square = simulate("gaussian", 1500, 1500)
    two, one = (partial(on_threads, count, np.dot, square, square) for count in (2, 1))
    compare("for scale: a large matrix product, two threads", two, "one thread", one)
    for family, shape, target in (
        ("laplace", (4000, 10), None),
        ("gaussian", (2_000_000, 20), 1.6),
        ("laplace", (200_000, 50), 1.6),
        ("gaussian", (10_000, 32, 32), 1.6),
        ("laplace", (10_000, 32, 32), 1.6),
    ):
        data = simulate(family, *shape)
        two, one = (partial(on_threads, count, gm.fit, data, family) for count in (2, 1))
        compare(f"{family}, {size(data)}, two threads", two, "one thread", one, target)


def run_chunked(extra):
    print("\n### A matrix Laplace fit of 32 x 32 matrices that Dask generates in every pass\n")
    print(
        "| N | GB | sweeps | seconds | peak MB |\n| ---: | ---: | ---: | ---: | ---: |", flush=True
    )
    for n in (10_000, 100_000, 1_000_000):
        python(CHUNKED.format(n=n))
