"""HTTP calls through the official SDK."""

import json
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

import httpx2
import openai

from mirrorpoll.backends.hosted.completion import Completion, read_completion
from mirrorpoll.backends.hosted.endpoint import Endpoint
from mirrorpoll.backends.hosted.faults import Fault, Kind, read_fault

# A reasoning model may think for minutes before its first byte.
TIMEOUT = openai.Timeout(600.0, connect=5.0)
_KINDS: dict[type, Kind] = {
    httpx2.ConnectError: Kind.UNREACHABLE,
    httpx2.ConnectTimeout: Kind.UNREACHABLE,
    httpx2.ProxyError: Kind.UNREACHABLE,
    httpx2.ReadTimeout: Kind.SILENT,
}


class _ThirdPartyClient(openai.OpenAI):
    """Leaves out the headers that the SDK takes from the environment, which are for OpenAI."""

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
        }


class Client:
    """Gives each call in flight an SDK client of its own, and reuses it for later calls.

    A shared SDK client polls all its idle sockets under one lock, twice a call, so threads queue
    for it. That made 25% fewer calls a second at a concurrency of 128.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._url = f"{endpoint.url}/chat/completions"
        # Made once, since it reads every root certificate. It also follows SSL_CERT_FILE and
        # SSL_CERT_DIR, which a client's own context would ignore under `trust_env=False`.
        self._tls = httpx2.create_ssl_context()
        authorization = f"Bearer {endpoint.key}" if endpoint.key else openai.Omit()
        self._options: openai.RequestOptions = {"headers": {"Authorization": authorization}}
        self._idle: list[openai.OpenAI] = []
        self._sockets: WeakSet[socket.socket] = WeakSet()
        self._lock = threading.Lock()
        self._closed = False

    def post(self, body: Mapping[str, Any]) -> Completion:
        scrub = self._endpoint.scrub
        # The SDK would walk every message in Python, which limits the rate of long conversations.
        content = json.dumps(body).encode()
        try:
            with self._client() as client:
                reply = client.post(
                    self._url, content=content, cast_to=httpx2.Response, options=self._options
                )
        except openai.APIStatusError as error:
            reply = error.response
            return Completion(fault=read_fault(reply.status_code, scrub(reply.text), reply.headers))
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            kind = _KINDS.get(type(cause), Kind.TRANSIENT)
            return Completion(fault=Fault(kind, scrub(f"{type(cause).__name__}: {cause}")))
        return read_completion(scrub(reply.text), reply.headers)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for each in self._sockets:
                _interrupt(each)
            while self._idle:
                self._idle.pop().close()

    @contextmanager
    def _client(self) -> Iterator[openai.OpenAI]:
        with self._lock:
            client = self._idle.pop() if self._idle else None
        client = client or self._new_client()
        try:
            yield client
        finally:
            with self._lock:
                if self._closed:
                    client.close()
                else:
                    self._idle.append(client)

    def _new_client(self) -> openai.OpenAI:
        endpoint = self._endpoint
        http = httpx2.Client(
            verify=self._tls,
            follow_redirects=False,  # the study names the one host that may see its prompts
            trust_env=not endpoint.is_loopback,  # a proxy cannot reach this machine's loopback
            event_hooks={"request": [self._trace]},
        )
        # The SDK insists on a key, and would take OPENAI_API_KEY. `_options` replaces this one.
        return (openai.OpenAI if endpoint.is_openai else _ThirdPartyClient)(
            api_key="unused",
            base_url=endpoint.url,
            max_retries=0,  # `Caller` retries, and says why
            timeout=TIMEOUT,
            http_client=http,
        )

    def _trace(self, request: httpx2.Request) -> None:
        request.extensions["trace"] = self._remember_socket

    def _remember_socket(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            opened = details["return_value"].get_extra_info("socket")
            with self._lock:
                self._sockets.add(opened)
                if self._closed:
                    _interrupt(opened)


def _interrupt(connection: socket.socket) -> None:
    """Wake a thread that waits for a reply. Closing its socket would not."""
    with suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)
