"""Lines two samples up, applies the statistics and holds the result."""

from mirrorpoll.analysis.evaluating import evaluate
from mirrorpoll.analysis.group_comparison import compare_groups
from mirrorpoll.analysis.grouping import check_groups
from mirrorpoll.analysis.outlook import equivalence_outlook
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
