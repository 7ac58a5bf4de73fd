"""Lines samples up in a `Comparison`, and runs each analysis on it."""

from mirrorpoll.analysis.between_groups import compare_groups
from mirrorpoll.analysis.comparison.grouping import check_groups
from mirrorpoll.analysis.evaluation import evaluate
from mirrorpoll.analysis.power import equivalence_outlook
from mirrorpoll.analysis.result import Evaluation, GroupComparison
from mirrorpoll.analysis.settings import Settings

__all__ = [
    "Evaluation",
    "GroupComparison",
    "Settings",
    "check_groups",
    "compare_groups",
    "equivalence_outlook",
    "evaluate",
]
