import numpy as np
import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture
def rng():
    return np.random.default_rng(20240101)


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    """Test processes run side by side, so more threads would only contend."""
    with threadpool_limits(1):
        yield
