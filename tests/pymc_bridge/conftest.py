import pytest


@pytest.fixture
def interpreted():
    """Run graphs in Python, which for tiny ones is far quicker than compiling them."""
    import pytensor

    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        yield
