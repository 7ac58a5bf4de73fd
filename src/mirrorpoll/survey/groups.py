"""Subgroups of a sample, by name."""

from collections.abc import Iterable
from typing import NamedTuple

from mirrorpoll.survey.errors import listing

CROSS = ":"  # joins the columns of a crossed attribute, and the labels of its groups


class Group(NamedTuple):
    """A subgroup, such as `("sex", "Female")` or `("sex:party", "Female:Green")`."""

    attribute: str
    name: str


EVERYONE = Group("all", "all")


def group_listing(groups: Iterable[Group]) -> str:
    return listing(f"{group.attribute}={group.name}" for group in groups)
