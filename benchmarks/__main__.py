"""Print the tables of docs/performance.md. Run it on an idle machine."""

import argparse
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import analysis, fits, laws, peers, scale

SECTIONS = {
    "fits": fits.run,
    "peers": peers.run,
    "laws": laws.run,
    "analysis": analysis.run,
    "scale": scale.run,
    "chunked": scale.run_chunked,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", choices=SECTIONS, help="by default, all")
parser.add_argument("--matrices", type=Path, nargs="*", default=[], help=".npy files of N x p x q")
arguments = parser.parse_args()
extra = {path.stem: np.load(path).astype(float) for path in arguments.matrices}
with threadpool_limits(1):
    for name in arguments.sections or SECTIONS:
        SECTIONS[name](extra)
