"""The `openai:` backend: OpenAI's chat completions, and every server that copies them."""

from mirrorpoll.backends.hosted.backend import HostedBackend

__all__ = ["HostedBackend"]
