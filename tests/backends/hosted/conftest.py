from contextlib import ExitStack, closing

import pytest

from mirrorpoll.backends import model_spec, open_backend
from mirrorpoll.backends.hosted import caller
from tests.backends.hosted.scripted_server import ScriptedServer


@pytest.fixture(autouse=True)
def short_delays(monkeypatch):
    monkeypatch.setattr(caller, "FIRST_DELAY", 0.002)
    monkeypatch.setattr(caller, "LONGEST_DELAY", 0.02)


@pytest.fixture
def serve():
    """Start a scripted server that lasts for the test."""
    with ExitStack() as stack:
        yield lambda script: stack.enter_context(ScriptedServer(script))


@pytest.fixture
def connect(serve):
    """Start a scripted server and open a backend on it."""
    with ExitStack() as stack:

        def start(script, **settings):
            server = serve(script)
            spec = model_spec("openai:scripted", base_url=server.url, **settings)
            return server, stack.enter_context(closing(open_backend(spec)))

        yield start
