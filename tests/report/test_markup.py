import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from mirrorpoll.report.markup import to_latex, to_markdown

LABELS = [
    "(a) first",
    "<script>alert(1)</script>",
    "=SUM(A1)",
    "$x^$",
    "[red]",
    "*star* _under_ `tick`",
    "{{ 7*7 }}",
    r"\input{secret} 50% a&b #1 ~ a|b",
    "![x](y) &amp;",
]


def test_markdown_table():
    frame = pd.DataFrame({"name": ["a_b", None], "tvd": [-0.25, np.nan], "n": [3, 1200]})
    assert to_markdown(frame) == (
        "| name |    tvd |    n |\n"
        "| ---- | -----: | ---: |\n"
        "| a_b  | -0.250 |    3 |\n"
        "|      |        | 1200 |\n"
    )


def test_latex_table():
    frame = pd.DataFrame({"a_b": ["x", "y", "z"], "p": [-0.25, np.nan, 0.0001]})
    assert to_latex(frame).splitlines() == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"a\_b & p \\",
        r"\midrule",
        r"x & $-$0.250 \\",
        r"y &  \\",
        r"z & \textless{}0.001 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_a_named_index_is_kept():
    frame = pd.DataFrame({"group": ["men"], "tvd": [0.5]}).set_index("group")
    assert "| men   | 0.500 |" in to_markdown(frame)


def test_a_markdown_parser_reads_every_label_back_as_plain_text():
    tokens = (
        MarkdownIt("commonmark").enable("table").parse(to_markdown(pd.DataFrame({"l": LABELS})))
    )
    cells = [token.children for token in tokens if token.type == "inline"][1:]
    assert {child.type for cell in cells for child in cell} == {"text"}
    assert ["".join(child.content for child in cell) for cell in cells] == LABELS


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="needs pdflatex and pdftotext on PATH",
)
def test_latex_typesets_every_label_as_text(tmp_path):
    table = to_latex(pd.DataFrame({"label": LABELS}))
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}\tt {table}"
        r"\end{document}"
    )
    for command in (["pdflatex", "-halt-on-error", "t.tex"], ["pdftotext", "-layout", "t.pdf"]):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    printed = "".join((tmp_path / "t.txt").read_text().split())
    for text in ["(a)first", "<script>alert(1)</script>", "[red]", "{{7*7}}", r"\input{secret}50%"]:
        assert text in printed
