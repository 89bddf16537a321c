import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import groupmodels as gm
from support import heavy


def test_the_table_is_labelled_and_holds_the_intervals():
    fit = gm.fit(gm.datasets.fx_weeks(), "matrix_normal")
    table, found = fit.summary(0.9).to_frame(), fit.intervals(0.9)
    assert table.groupby("parameter", sort=False).size().to_dict() == {
        "location": 50,
        "weekday factor": 15,
        "weekday correlation": 10,
        "currency factor": 55,
        "currency correlation": 45,
    }
    rho = found.factor_correlations[1].map(lambda matrix: matrix[0, 1])
    row = table.loc[("currency correlation", "USD, JPY")]
    assert_allclose(
        row, [fit.factor_correlations[1][0, 1], rho.standard_error, rho.lower, rho.upper]
    )
    assert table.loc[("location", "(Tue, GBP)"), "estimate"] == fit.location[1, 2]
    assert "90% intervals" in repr(fit.summary(0.9))
    assert "... 38 more" in repr(fit.summary())


def test_labels_stay_text_in_html(rng):
    data = pd.DataFrame(heavy(rng, 20, 2), columns=pd.Index(["<b>x</b>", "$a_"], name="<i>"))
    html = gm.fit(data).summary()._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;, $a_" in html
    assert "<b>" not in html
    assert "<i>" not in html
    assert "mathjax_ignore" in html


def test_complex_parameters_have_a_row_for_each_part(rng):
    fit = gm.fit(heavy(rng, 20, 2, is_complex=True))
    table = fit.summary().table
    assert table.loc[("scatter (imaginary)", "0, 1"), "estimate"] == pytest.approx(
        fit.scatter[0, 1].imag
    )
    assert len(table.loc["scatter (imaginary)"]) == 1


def test_a_wide_diagonal_model_has_only_its_diagonal(rng):
    fit = gm.fit(rng.standard_normal((5, 25_000)), group="diagonal", location=0)
    assert len(fit.summary().table) == 25_000
    with pytest.raises(ValueError, match=r"fit\.summary"):
        fit.intervals()


def test_scalars_and_df_are_in_the_table(rng):
    summary = gm.fit(rng.standard_t(3, 60), "student_t").summary()
    assert list(summary.table.index.get_level_values(0)) == ["family", "location", "scatter"]
    assert repr(pickle.loads(pickle.dumps(summary))) == repr(summary)


def test_a_fit_with_missing_cells_says_what_it_is(rng):
    data = heavy(rng, 30, 3)
    data[[0, 4], [1, 2]] = np.nan
    fit = gm.fit(data, missing="em")
    for text in (repr(fit), repr(fit.summary())):
        assert "local maximum; existence and uniqueness of an MLE are unknown" in text
        assert "2 cells" in text
    for refused in (
        fit.standard_errors,
        fit.sampling_distribution,
        lambda: gm.goodness_of_fit(fit, data),
        lambda: gm.lr_test(gm.fit(data, group="diagonal", missing="em"), fit),
    ):
        with pytest.raises(ValueError, match="2 missing cells"):
            refused()
    assert np.isfinite(fit.impute(data)).all()
    table = gm.compare({"normal": fit, "laplace": gm.fit(data, "laplace", missing="em")})
    assert table.loglik["normal"] == fit.loglik
    with pytest.raises(ValueError, match="different data"):
        gm.compare({"gaps": fit, "filled": gm.fit(fit.impute(data))})
