"""Reading a model's text as an answer. In doubt it reads none: a wrong one is worse."""

from mirrorpoll.simulation.replies.chosen_option import Reading, read_reply
from mirrorpoll.simulation.replies.stated_shares import read_distribution

__all__ = ["Reading", "read_distribution", "read_reply"]
