"""Reading the files that survey researchers have. Knows nothing of models."""

from mirrorpoll.formats.answers import Source, read_responses, read_together

__all__ = ["Source", "read_responses", "read_together"]
