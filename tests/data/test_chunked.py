"""Memory maps and Dask arrays go through the same passes as arrays in memory."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import dask.array as da
import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_info, threadpool_limits

import groupmodels as gm
from groupmodels_laplace import Laplace
from support import heavy, relative_error

UNEVEN = (7, 0, 1, 150, 0, 42)


def chunked(y):
    return da.from_array(y, chunks=(UNEVEN, *(2,) * (y.ndim - 1)))


@pytest.mark.parametrize("shape", [(5,), (3, 4), (13, 12)])
@pytest.mark.parametrize("family", ["gaussian", "laplace", "student_t"])
def test_chunks_agree_with_memory(family, shape, rng):
    y, weights = heavy(rng, 200, *shape), rng.integers(0, 3, 200)
    expected, found = (gm.fit(data, family, weights=weights) for data in (y, chunked(y)))
    assert relative_error(found.scatter, expected.scatter) < 1e-7
    assert found.loglik == pytest.approx(expected.loglik, rel=1e-10)
    assert found.stability.verify(chunked(y))
    np.testing.assert_allclose(
        found.distribution.logpdf(chunked(y)), expected.distribution.logpdf(y)
    )


def test_memory_maps_and_xarray(tmp_path, rng):
    y = heavy(rng, 20_000, 4, 5).astype(np.float32)
    np.save(tmp_path / "y.npy", y)
    expected = gm.fit(y, "matrix_laplace")
    for data in (np.load(tmp_path / "y.npy", "r"), xr.DataArray(y).chunk({"dim_0": 7000})):
        assert relative_error(gm.fit(data, "matrix_laplace").scatter, expected.scatter) < 1e-7
        np.testing.assert_allclose(
            expected.distribution.logpdf(data), expected.distribution.logpdf(y)
        )


@pytest.mark.parametrize("mode", ["r+", "c"])
def test_unsaved_changes_to_a_memory_map_survive(mode, tmp_path, rng):
    np.save(tmp_path / "y.npy", np.zeros((5000, 3)))
    mapped, y = np.load(tmp_path / "y.npy", mode), heavy(rng, 5000, 3)
    mapped[:] = y
    gm.fit(mapped, "laplace")
    np.testing.assert_array_equal(mapped, y)


def test_faults_are_named_by_their_global_position(rng):
    y = heavy(rng, 200, 4)
    y[170] = 0
    with pytest.raises(gm.NoMLEError, match="Row 170 lies"):
        gm.fit(chunked(y), "laplace", location=0)
    y[:, 3] = y[:, 0] - y[:, 1]
    assert "Columns 0, 1, 3 are collinear" in gm.stability(chunked(y)).reason
    with pytest.raises(ValueError, match="NaN in row 170 column 0"):
        gm.fit(da.ma.masked_equal(chunked(y), 0))


def test_threads_change_nothing(rng):
    y = heavy(rng, 6000, 10, 10)
    expected = gm.fit(y, "matrix_laplace")
    with threadpool_limits(2):
        before = threadpool_info()
        np.testing.assert_array_equal(gm.fit(y, "matrix_laplace").element, expected.element)
        with ThreadPoolExecutor(3) as pool:
            fits = list(pool.map(lambda _: gm.fit(y, "matrix_laplace"), range(3)))
        assert threadpool_info() == before
    assert max(relative_error(fit.scatter, expected.scatter) for fit in fits) < 1e-9


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_process_has_threads_of_its_own():
    script = """
import multiprocessing, numpy as np, scipy.linalg, groupmodels as gm, threadpoolctl
def loglik():
    return gm.fit(np.random.default_rng(0).standard_normal((100_000, 10))).loglik
with threadpoolctl.threadpool_limits(2):
    before = loglik()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(loglik).get(60) == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_fit_may_outlive_the_main_thread():
    script = """
import threading, numpy as np, groupmodels as gm, threadpoolctl
def work():
    threading.main_thread().join()
    print(gm.fit(np.random.default_rng(0).standard_normal((60_000, 10)), "laplace").n_obs)
threadpoolctl.threadpool_limits(2)
threading.Thread(target=work).start()
"""
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"60000"


def test_threads_overflow_as_quietly_as_the_caller(rng):
    with threadpool_limits(2), pytest.raises(ValueError, match="Change their units"):
        gm.fit(1e200 * rng.standard_normal((60_000, 20)))


@pytest.mark.parametrize("threads", [1, 2])
def test_an_interrupt_stops_the_pass(threads, rng, request):
    # A process that a shell starts in the background ignores SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    y, calls = rng.standard_normal((800_000, 10)), []

    class Interrupting(Laplace):
        def slopes(self, t, dim):
            calls.append(len(t))
            if len(calls) == 5:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            return super().slopes(t, dim)

    with threadpool_limits(threads), pytest.raises(KeyboardInterrupt):
        gm.fit(y, Interrupting())
    assert sum(calls) < len(y)


@pytest.mark.slow
def test_a_worker_dies_in_mid_fit(tmp_path, rng):
    y, marker = heavy(rng, 4000, 6, 5), tmp_path / "killed"

    class Fatal(Laplace):
        def slopes(self, t, dim):
            if os.getpid() != parent and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return super().slopes(t, dim)

    parent = os.getpid()
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster):
        found = gm.fit(da.from_array(y, chunks=(500, 6, 5)), Fatal())
    assert marker.exists()
    assert relative_error(found.scatter, gm.fit(y, "matrix_laplace").scatter) < 1e-7


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_more_data_than_memory_is_used():
    script = """
import dask.array as da, numpy as np, groupmodels as gm
data = da.random.default_rng(0).standard_normal((125_000, 32, 32), chunks=(2000, 32, 32))
fit = gm.fit(data, "matrix_laplace")
assert np.abs(fit.factor_correlations[0] - np.eye(32)).max() < 0.01
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
assert int(peak.split()[1]) * 1024 < data.nbytes / 2, peak
"""
    subprocess.run([sys.executable, "-c", script], check=True)
