"""Reading the files that survey researchers have. Knows nothing of models."""

from mirrorpoll.formats.answers import Source, Wanted, read_responses, read_together

__all__ = ["Source", "Wanted", "read_responses", "read_together"]
