"""Times `stats.permutation_test` against a loop over SciPy's Monte Carlo chi-square test.

    python benchmarks/permutation.py

The workload is 500 questions x 60 groups x 5 options, with 100 to 2,000 people and 100 simulated
answers a cell. A third of the cells match, a third are slightly off and a third are far off.
SciPy is timed on a sample of the cells and extrapolated. Times are processor time.
"""

import argparse
import sys
import time

import numpy as np
from scipy.stats import MonteCarloMethod, chi2_contingency

from mirrorpoll import stats

TARGET = 20
RESAMPLES = 9999
GROUPS = 60
OPTIONS = 5
ANSWERS = 100
# The part of a cell's simulated shares that comes from an unrelated distribution.
MIXTURES = {"matching": 0.0, "slightly off": 0.3, "far off": 1.0}


def workload(questions, options, answers, rng):
    """Human counts, simulated counts, and each cell's index into MIXTURES."""
    cells = questions * GROUPS
    kind = np.arange(cells) % len(MIXTURES)
    p, unrelated = rng.dirichlet(np.full(options, 3.0), (2, cells))
    mixture = np.array(list(MIXTURES.values()))[kind, None]
    human = rng.multinomial(rng.integers(100, 2001, cells), p)
    return human, rng.multinomial(answers, (1 - mixture) * p + mixture * unrelated), kind


def scipy_pvalue(human, simulated, rng):
    table = np.array([human, simulated])
    method = MonteCarloMethod(n_resamples=RESAMPLES, rng=rng)
    return chi2_contingency(table[:, table.any(axis=0)], correction=False, method=method).pvalue


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--questions", type=int, default=500)
    parser.add_argument("--options", type=int, default=OPTIONS)
    parser.add_argument("--answers", type=int, default=ANSWERS, help="simulated answers a cell")
    parser.add_argument("--sample", type=int, default=300, help="cells on which SciPy is timed")
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    human, simulated, kind = workload(args.questions, args.options, args.answers, rng)

    start = time.process_time()
    ours = stats.permutation_test(human, simulated, n_resamples=RESAMPLES, rng=0).pvalue
    our_time = time.process_time() - start

    sample = range(min(args.sample, len(human)))
    start = time.process_time()
    theirs = np.array([scipy_pvalue(human[cell], simulated[cell], rng) for cell in sample])
    per_cell = (time.process_time() - start) / len(sample)

    print(f"{len(human):,} cells, {args.options} options, {args.answers:,} simulated answers each")
    for index, name in enumerate(MIXTURES):
        chosen = kind == index
        distance = stats.total_variation(human[chosen], simulated[chosen]).mean()
        print(f"  {name}: mean TVD {distance:.2f}, {np.mean(ours[chosen] <= 0.05):.1%} rejected")
    print(f"mirrorpoll: {our_time:.2f} s")
    print(f"SciPy loop: {per_cell * len(human):.0f} s ({per_cell * 1000:.2f} ms a cell)")
    gaps = np.abs(ours[: len(sample)] - theirs)
    print(f"Gap between the p-values: mean {gaps.mean():.4f}, largest {gaps.max():.4f}")
    speedup = per_cell * len(human) / our_time
    if (args.options, args.answers) != (OPTIONS, ANSWERS):
        print(f"{speedup:.1f}x faster; this workload has no target")
        return 0
    met = speedup >= TARGET
    print(f"{speedup:.1f}x faster; target {TARGET}x {'met' if met else 'missed'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
