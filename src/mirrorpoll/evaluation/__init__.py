"""Lines two samples up, applies the statistics and holds the result."""

from mirrorpoll.evaluation.evaluating import evaluate
from mirrorpoll.evaluation.group_comparison import compare_groups
from mirrorpoll.evaluation.grouping import check_groups
from mirrorpoll.evaluation.outlook import equivalence_outlook
from mirrorpoll.evaluation.result import Evaluation, GroupComparison
from mirrorpoll.evaluation.settings import Settings

__all__ = [
    "Evaluation",
    "GroupComparison",
    "Settings",
    "check_groups",
    "compare_groups",
    "equivalence_outlook",
    "evaluate",
]
