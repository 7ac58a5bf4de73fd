"""Reading a model's text as an answer. A wrong vote is worse than none, so doubt is unreadable."""

from mirrorpoll.simulation.replies.chosen_option import Reading, read_reply
from mirrorpoll.simulation.replies.stated_shares import read_distribution

__all__ = ["Reading", "read_distribution", "read_reply"]
