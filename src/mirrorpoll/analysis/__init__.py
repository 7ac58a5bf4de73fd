"""Lines samples up in a `Comparison`, and runs each analysis on it."""

from mirrorpoll.analysis.between_groups import compare_groups
from mirrorpoll.analysis.comparison.grouping import check_groups
from mirrorpoll.analysis.evaluation import evaluate
from mirrorpoll.analysis.power import chance_of_yes
from mirrorpoll.analysis.result import Evaluation, GroupComparison
from mirrorpoll.analysis.settings import Settings

__all__ = [
    "Evaluation",
    "GroupComparison",
    "Settings",
    "chance_of_yes",
    "check_groups",
    "compare_groups",
    "evaluate",
]
