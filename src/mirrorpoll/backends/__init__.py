"""One module per way to reach a model. Knows chats, not surveys."""

from mirrorpoll.backends.opening import check_spec, open_backend
from mirrorpoll.backends.protocol import Backend, BackendInfo, Message, Reply, Request, Stop
from mirrorpoll.backends.spec import ModelSpec

__all__ = [
    "Backend",
    "BackendInfo",
    "Message",
    "ModelSpec",
    "Reply",
    "Request",
    "Stop",
    "check_spec",
    "open_backend",
]
