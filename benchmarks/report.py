"""The report at 500 questions x 60 groups: under 10 MB, built in under 30 s, and responsive.

python benchmarks/report.py [--simulators 1] [--questions 500] [--groups 60] [--keep DIR]
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from mirrorpoll.analysis import Settings, evaluate
from mirrorpoll.report import save
from mirrorpoll.survey import Option, Question, Questionnaire, Respondents, Responses

MOST_MEGABYTES, MOST_SECONDS = 10, 30
MOST_MILLISECONDS_TO_OPEN, MOST_MILLISECONDS_TO_REACT = 2000, 200
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
# Sets a control, and waits until the browser has painted the result.
REACT = """async ([id, value]) => {
  const start = performance.now(), control = document.getElementById(id);
  control.value = value;
  control.dispatchEvent(new Event("input", {bubbles: true}));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


def sample(survey, groups, each, seed):
    """Weighted, correlated answers that vary by question and by group."""
    rng = np.random.default_rng(seed)
    group = np.arange(groups * each) % groups
    truth = np.random.default_rng(0).normal(0, 0.5, (groups, len(survey)))
    bias = rng.normal(0, 0.3 if seed else 0, len(survey))
    leaning = (truth + bias)[group] + rng.normal(size=(len(group), len(survey)))
    leaning += rng.normal(size=(len(group), 1)) * np.linspace(-0.8, 0.8, len(survey))
    return Responses(
        survey,
        np.digitize(leaning, [-1.2, -0.4, 0.4, 1.2]).astype(np.int16),
        Respondents(
            pd.DataFrame({"region": [f"Region {number + 1:02}" for number in group]}),
            weights=None if seed else rng.lognormal(0, 0.4, len(group)),
            design_columns={} if seed else {"weight": "weight"},
        ),
    )


def judge(what, value, most, unit):
    print(f"{what}: {value:.1f} {unit}, target {most}: {'met' if value < most else 'missed'}")


def time_browser(page_file):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        print("responsiveness: not measured, as chromium is not on PATH")
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_context(offline=True).new_page()
        page.goto(page_file.resolve().as_uri())
        page.wait_for_selector("body[data-drawn]")
        opening = page.evaluate("performance.now()")
        page.locator("#questions").scroll_into_view_if_needed()
        changes = [["group", "1"], ["order", "best"], ["search", "topic 1"], ["search", ""]]
        changes += [["find-gaps", "region 07 missed"], ["find-gaps", ""]]
        slowest = max(page.evaluate(REACT, change) for change in changes)
    judge("opening the page", opening, MOST_MILLISECONDS_TO_OPEN, "ms")
    judge("slowest search, sort or change of group", slowest, MOST_MILLISECONDS_TO_REACT, "ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=500)
    parser.add_argument("--groups", type=int, default=60)
    parser.add_argument("--simulators", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="write the output here and leave it")
    given = parser.parse_args()

    labels = ["Strongly agree", "Agree", "Neither", "Disagree", "Strongly disagree"]
    options = tuple(Option(str(code), label) for code, label in enumerate(labels, start=1))
    survey = Questionnaire(
        tuple(
            Question(f"q{number}", f"The government should do more about topic {number}.", options)
            for number in range(given.questions)
        )
    )
    simulators = {
        f"model {seed}": sample(survey, given.groups, 100, seed)
        for seed in range(1, given.simulators + 1)
    }
    humans = sample(survey, given.groups, 200, 0)
    result = evaluate(humans, simulators, by=["region"], settings=Settings(resamples=999))
    print(f"{given.questions} questions x {given.groups} groups x {given.simulators} simulator(s)")
    print(f"{len(result['gaps']):,} gaps")

    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        start, cpu = time.perf_counter(), time.process_time()
        save(result, folder)
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
        judge(f"tables, JSON, page and figures ({cpu:.1f} s of CPU)", seconds, MOST_SECONDS, "s")
        judge("report.html", (folder / "report.html").stat().st_size / 1e6, MOST_MEGABYTES, "MB")
        time_browser(folder / "report.html")


if __name__ == "__main__":
    main()
