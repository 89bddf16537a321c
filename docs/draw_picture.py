"""Draw the README's picture: ``uv run docs/draw_picture.py``."""

from pathlib import Path

import matplotlib.pyplot as plt

import groupmodels as gm
from groupmodels import plots

weeks = gm.datasets.fx_weeks()
fits = {name: gm.fit(weeks, name) for name in ("matrix_normal", "matrix_laplace", "student_t")}
figure, axes = plt.subplots(1, 3, figsize=(13, 4), width_ratios=(3, 4.4, 4), layout="constrained")
plots.factors(fits["matrix_laplace"], axes=axes[:2])
plots.radial_qq(fits, weeks, ax=axes[2]).set_title("a family that fits follows the line")
figure.savefig(Path(__file__).with_name("exchange_rates.png"), dpi=90)
