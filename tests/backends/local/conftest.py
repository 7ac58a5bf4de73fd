import pytest

from tests.backends.local.models import Oracle, save_tiny


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("llama"))


@pytest.fixture(scope="session")
def oracle(tiny):
    return Oracle(tiny)
