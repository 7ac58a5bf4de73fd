"""A real llama.cpp server on loopback."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path


def why_no_llama_server():
    """What is missing, or None."""
    if shutil.which("llama-server") is None:
        return "llama-server is not on PATH"
    if not Path(os.environ.get("MIRRORPOLL_GGUF", "")).is_file():
        return "set MIRRORPOLL_GGUF to a GGUF file of SmolLM2-135M-Instruct"
    return None


@contextmanager
def llama_server(*arguments, model=None):
    """Yield the `base_url` of a server started with these further arguments."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    model = model or os.environ["MIRRORPOLL_GGUF"]
    command = ["llama-server", "-m", model, "--host", "127.0.0.1", "--port", port, *arguments]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([str(part) for part in command], **quiet) as process:
        try:
            _wait_until_loaded(process, port)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _wait_until_loaded(process, port):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        connection = HTTPConnection("127.0.0.1", port, timeout=5)
        with suppress(OSError):
            connection.request("GET", "/health")
            if connection.getresponse().status == 200:
                connection.close()
                return
        connection.close()
        time.sleep(0.1)
    raise RuntimeError(f"llama-server did not start: {' '.join(process.args)}")
