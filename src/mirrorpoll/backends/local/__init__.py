"""The `hf:` backend: a transformers model in this process."""

from mirrorpoll.backends.local.backend import LocalBackend
from mirrorpoll.backends.local.loading import load_chat_format

__all__ = ["LocalBackend", "load_chat_format"]
