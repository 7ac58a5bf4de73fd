"""The machinery around an instant backend: answers a second, and memory for a million answers.

    python benchmarks/simulation.py [--scale 0.1]

Each workload runs in a process of its own, from the personas to the written answers.csv.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from mirrorpoll.backends import BackendInfo, Reply
from mirrorpoll.study.simulating import simulate
from mirrorpoll.survey import Option, Question, Questionnaire, Respondents, Responses

TARGET_RATE = 5_000
TARGET_MEGABYTES = 1_000
QUESTIONS = 50

BATCHED = {"batch_size": 512}
EXACT = {"batch_size": 512, "gives_probabilities": True, "exact_probabilities": True}
# name: (answers, what the backend says of itself, study keys)
WORKLOADS = {
    "text, batched": (1_000_000, BATCHED, {}),
    "probabilities kept, batched": (1_000_000, EXACT, {"decoding": "probabilities"}),
    "drawn from probabilities": (100_000, EXACT, {}),
    "text, one request a call": (100_000, {}, {}),
    "text, 64 threads": (100_000, {"concurrency": 64}, {}),
    "conversations, batched": (100_000, BATCHED, {"memory": "conversation"}),
    "conversations, 64 threads": (100_000, {"concurrency": 64}, {"memory": "conversation"}),
    "conversations, one at a time": (100_000, {}, {"memory": "conversation"}),
}


class InstantBackend:
    def __init__(self, abilities):
        self.info = BackendInfo("instant", **abilities)

    def respond(self, requests):
        for index, request in enumerate(requests):
            if request.continuations:
                lead = 0.1 + request.seed % 1000 / 2000
                shares = (lead, *[(0.9 - lead) / 4] * 4)
                yield index, Reply(probabilities=shares, label_probability=0.9, prompt_tokens=90)
            else:
                yield index, Reply(str(1 + request.seed % 5), prompt_tokens=90, completion_tokens=2)


def measure(answers, abilities, keys):
    labels = ["Strongly agree", "Agree", "Neither", "Disagree", "Strongly disagree"]
    options = tuple(Option(str(code), label) for code, label in enumerate(labels, start=1))
    survey = Questionnaire(
        tuple(Question(f"q{n}", f"How about statement {n}?", options) for n in range(QUESTIONS))
    )
    rng, people = np.random.default_rng(0), 50_000
    traits = {
        "age": rng.integers(18, 90, people),
        "sex": rng.choice(["Female", "Male"], people),
        "income": rng.integers(10, 999, people) * 100,  # so that nearly all prompts differ
    }
    humans = Responses(
        survey, np.zeros((people, QUESTIONS), np.int16), Respondents(pd.DataFrame(traits))
    )
    with tempfile.TemporaryDirectory() as out:
        start, start_cpu = time.perf_counter(), time.process_time()
        responses = simulate(
            survey,
            InstantBackend(abilities),
            humans=humans,
            personas={"kind": "sample", "traits": list(traits)},
            respondents=answers // QUESTIONS,
            out=out,
            **keys,
        )
        seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - start_cpu
        with (Path(out) / "answers.csv").open() as file:
            exported = sum(1 for _ in file) - 1
    if not exported == (responses.answers >= 0).sum() == answers:
        raise SystemExit(f"Expected {answers} answers, and exported {exported}.")
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, cpu_seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="a share of each workload's size")
    scale = parser.parse_args().scale
    print(f"{'workload':30}{'answers':>10}{'a second':>10}{'a CPU s':>10}{'peak MB':>9}")
    for name, (full_size, abilities, keys) in WORKLOADS.items():
        answers = max(1, round(full_size * scale / QUESTIONS)) * QUESTIONS
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, cpu_seconds, peak = pool.submit(measure, answers, abilities, keys).result()
        rate = answers / seconds
        verdicts = [f"{TARGET_RATE:,} a second: {'met' if rate >= TARGET_RATE else 'missed'}"]
        if answers >= 1_000_000:
            verdicts.append(f"under 1 GB: {'met' if peak < TARGET_MEGABYTES else 'missed'}")
        print(
            f"{name:30}{answers:>10,}{rate:>10,.0f}{answers / cpu_seconds:>10,.0f}{peak:>9,.0f}  "
            + "; ".join(verdicts),
            flush=True,
        )


if __name__ == "__main__":
    main()
