"""HTTP calls through the official SDK."""

import json
import socket
import threading
from collections.abc import Mapping
from contextlib import suppress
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
    """One SDK client and its pool of connections, shared by all threads."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._sockets: WeakSet[socket.socket] = WeakSet()
        self._lock = threading.Lock()
        self._closed = False
        authorization = f"Bearer {endpoint.key}" if endpoint.key else openai.Omit()
        self._options: openai.RequestOptions = {"headers": {"Authorization": authorization}}
        http = httpx2.Client(
            limits=httpx2.Limits(),  # none, since `concurrency` bounds the calls in flight
            follow_redirects=False,  # the study names the one host that may see its prompts
            trust_env=not endpoint.is_loopback,  # a proxy cannot reach this machine's loopback
            event_hooks={"request": [self._trace]},
        )
        self._sdk = (openai.OpenAI if endpoint.is_openai else _ThirdPartyClient)(
            api_key="unused",  # or the SDK takes OPENAI_API_KEY; `_options` holds the real one
            base_url=endpoint.url,
            max_retries=0,  # `Caller` retries, and says why
            timeout=TIMEOUT,
            http_client=http,
        )

    def post(self, body: Mapping[str, Any]) -> Completion:
        scrub = self._endpoint.scrub
        # The SDK would walk every message in Python, which limits the rate of long conversations.
        content = json.dumps(body).encode()
        try:
            reply = self._sdk.post(
                f"{self._endpoint.url}/chat/completions",
                content=content,
                cast_to=httpx2.Response,
                options=self._options,
            )
        except openai.APIStatusError as error:
            reply = error.response
            return Completion(fault=read_fault(reply.status_code, scrub(reply.text), reply.headers))
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            kind = _KINDS.get(type(cause), Kind.TRANSIENT)
            return Completion(fault=Fault(kind, scrub(f"{type(cause).__name__}: {cause}")))
        except RuntimeError:  # what the SDK raises if another thread has just closed it
            if not self._closed:
                raise
            return Completion(fault=Fault(Kind.UNREACHABLE, "the client was closed"))
        return read_completion(scrub(reply.text), reply.headers)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for each in self._sockets:
                _interrupt(each)
        self._sdk.close()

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
    """Wake a thread that waits for a reply. The SDK's `close` leaves it waiting."""
    with suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)
