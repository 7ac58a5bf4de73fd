"""Draws a result: tables, figures and a page. Computes no statistic."""

from mirrorpoll.report.gallery import figures
from mirrorpoll.report.json_file import to_json
from mirrorpoll.report.markup import to_latex, to_markdown
from mirrorpoll.report.page.building import summary_html
from mirrorpoll.report.ranking import headline_table
from mirrorpoll.report.saving import save
from mirrorpoll.report.terminal import summary_text

__all__ = [
    "figures",
    "headline_table",
    "save",
    "summary_html",
    "summary_text",
    "to_json",
    "to_latex",
    "to_markdown",
]
