from contextlib import closing

import pytest

from mirrorpoll.backends import model_spec, open_backend


@pytest.fixture(scope="session")
def small_backend(small_model):
    with closing(open_backend(model_spec(small_model, device="cpu", dtype="float32"))) as backend:
        yield backend
