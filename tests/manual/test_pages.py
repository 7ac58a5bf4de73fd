"""The manual's commands and snippets, page by page, in a folder that holds the example study.

A block after `<!-- not run -->` needs something that a test lacks, such as the reader's own files.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from mirrorpoll.study.example import write_example

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```$", re.M | re.S)


def runnable(page):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    return [(kind, code) for skip, kind, code in blocks if kind in ("python", "sh") and not skip]


def quick(code):
    """The same code on the smallest model and a handful of respondents."""
    code = re.sub(r"SmolLM2-(360M|1\.7B)", "SmolLM2-135M", code)
    return re.sub(r"(respondents(?:=|: | ))\d+", r"\g<1>4", code)


def as_python(kind, code):
    if kind == "python":
        return code
    return f"import subprocess; subprocess.run(['bash', '-euc', {code!r}], check=True)"


@pytest.mark.model
@pytest.mark.parametrize("page", [*filter(runnable, PAGES)], ids=lambda p: str(p.relative_to(ROOT)))
def test_a_page_runs_from_top_to_bottom(page, tmp_path, small_model):
    write_example(tmp_path, small_model, respondents=4)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    script = "\n".join(as_python(kind, quick(code)) for kind, code in runnable(page))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", BLOCK.sub("", page.read_text("utf-8")), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    links = [
        (page, *link.partition("#")[::2])
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", page.read_text("utf-8")))
    ]
    assert links
    for page, file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), f"{page.name}: {file}"
        assert not anchor or anchor in anchors(target), f"{page.name}: {file}#{anchor}"
