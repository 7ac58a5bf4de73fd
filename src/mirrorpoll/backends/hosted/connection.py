"""One HTTP call through the official SDK."""

import socket
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from weakref import WeakSet

import openai

from mirrorpoll.backends.hosted.completion import Completion, read_completion
from mirrorpoll.backends.hosted.endpoint import Endpoint
from mirrorpoll.backends.hosted.faults import Fault, Kind, read_fault

# A reasoning model may think for minutes before its first byte.
TIMEOUT = openai.Timeout(600.0, connect=5.0)


class _ThirdPartyClient(openai.OpenAI):
    """Sends nothing that the SDK reads from the environment, which is meant for OpenAI."""

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self.user_agent,
        }


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._sockets: WeakSet[socket.socket] = WeakSet()
        self._lock = threading.Lock()
        self._closed = False
        http = openai.DefaultHttpxClient(
            follow_redirects=False,  # the study names the one host that may see its prompts
            trust_env=not endpoint.is_loopback,  # a proxy cannot reach this machine's loopback
            event_hooks={"request": [self._trace]},
        )
        # The SDK insists on a key, and would take OPENAI_API_KEY. `_options` replaces this one.
        self._client = (openai.OpenAI if endpoint.is_openai else _ThirdPartyClient)(
            api_key="unused",
            base_url=endpoint.url,
            max_retries=0,
            timeout=TIMEOUT,
            http_client=http,
        )
        authorization = f"Bearer {endpoint.key}" if endpoint.key else openai.Omit()
        self._options: openai.RequestOptions = {"headers": {"Authorization": authorization}}

    def post(self, body: Mapping[str, Any]) -> Completion:
        scrub = self._endpoint.scrub
        try:
            # `chat.completions.create` walks every message against its type hints, which for a
            # long conversation costs more than the rest of the call.
            raw = self._client.post(
                "/chat/completions",
                body=body,
                cast_to=openai.APIResponse[bytes],
                options=self._options,
            )
        except openai.APIStatusError as error:
            reply = error.response
            return Completion(fault=read_fault(reply.status_code, scrub(reply.text), reply.headers))
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            # By name, as the SDK's HTTP library differs between its versions.
            unreachable = type(cause).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError")
            kind = Kind.UNREACHABLE if unreachable else Kind.TRANSIENT
            return Completion(fault=Fault(kind, scrub(f"{type(cause).__name__}: {cause}")))
        except RuntimeError:
            if not self._closed:
                raise
            return Completion(fault=Fault(Kind.TRANSIENT, "the connection was closed"))
        return read_completion(scrub(raw.http_response.text), raw.headers)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            sockets = list(self._sockets)
        for each in sockets:
            _interrupt(each)
        self._client.close()

    def _trace(self, request: Any) -> None:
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
