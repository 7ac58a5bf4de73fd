"""The ways to reach a model. They know chats, not surveys. `registry` lists them."""

from mirrorpoll.backends.protocol import Backend, BackendInfo, Message, Reply, Request, Stop
from mirrorpoll.backends.registry import model_spec, open_backend
from mirrorpoll.backends.spec import ModelSpec

__all__ = [
    "Backend",
    "BackendInfo",
    "Message",
    "ModelSpec",
    "Reply",
    "Request",
    "Stop",
    "model_spec",
    "open_backend",
]
