import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("corpus") and not os.environ.get("MIRRORPOLL_CORPUS"):
        pytest.skip("set MIRRORPOLL_CORPUS to the folder of public survey data")


@pytest.fixture(scope="session")
def corpus():
    return Path(os.environ["MIRRORPOLL_CORPUS"]).resolve()


@pytest.fixture(scope="session")
def small_model():
    return "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(autouse=True)
def no_real_service(monkeypatch):
    """A developer's own key or server must never be used by a test."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
