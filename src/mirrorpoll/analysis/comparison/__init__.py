"""Samples lined up on the same questions, options and groups: the input of every analysis."""

from mirrorpoll.analysis.comparison.cells import Cells
from mirrorpoll.analysis.comparison.comparison import Comparison, GroupedSample, line_up
from mirrorpoll.analysis.comparison.rows import RowSample
from mirrorpoll.analysis.comparison.samples import Sample

__all__ = ["Cells", "Comparison", "GroupedSample", "RowSample", "Sample", "line_up"]
