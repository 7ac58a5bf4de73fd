"""Reading a model's text as an answer. A wrong vote is worse than none, so doubt is unreadable."""

from mirrorpoll.simulation.replies.distribution import read_distribution
from mirrorpoll.simulation.replies.reading import Reading, read_reply

__all__ = ["Reading", "read_distribution", "read_reply"]
