"""Read 150 questions from a CSV of 100,000 rows and 600 columns: python benchmarks/reading.py

The target is under 10 seconds and 1.5 GB. Each case runs in a process of its own, and its time
includes starting Python and importing. pandas.read_csv, which only parses, is the yardstick.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

COLUMNS, QUESTIONS = 600, 150
SECONDS, GIGABYTES = 10, 1.5
CODES = np.array([1, 2, 3, 4, 5, -1, -2])
CHANCES = [0.3, 0.25, 0.2, 0.1, 0.1, 0.03, 0.02]

SETUP = f"""
import sys
from mirrorpoll import formats
from mirrorpoll.survey import Option, Question, Questionnaire
options = tuple(Option(str(code), f"Label {{code}}") for code in range(1, 6))
asked = tuple(Question(f"Q{{4 * n + 1}}", "", options) for n in range({QUESTIONS} - 1))
survey = Questionnaire((*asked, Question("Q2", "", options)), missing=("-1", "-2"))
"""
CHECK = "\nprint((read.answers == 0).sum())"
CASES = {
    "only the columns needed, as the commands do": SETUP
    + "source = formats.Source(sys.argv[1], weight='weight')\n"
    + "read, _ = formats.read_together(source, {}, survey, by=['country'])"
    + CHECK,
    "read_responses, keeping 450 attributes": SETUP
    + "read = formats.read_responses(formats.Source(sys.argv[1], weight='weight'), survey)"
    + CHECK,
}
YARDSTICK = "import sys, pandas; pandas.read_csv(sys.argv[1])"


def write_table(path: Path, rows: int) -> int:
    """Write the file, and count the first option's answers to the questions that are read."""
    rng = np.random.default_rng(0)
    items = COLUMNS - 3
    read = [1, *range(0, 4 * (QUESTIONS - 1), 4)]
    texts = np.array([str(code) for code in CODES], dtype=object)
    expected = 0
    with path.open("w", encoding="utf-8") as file:
        file.write(",".join(["id", "country", "weight", *(f"Q{n + 1}" for n in range(items))]))
        file.write("\n")
        for start in range(0, rows, 5_000):
            block = rng.choice(len(CODES), (min(5_000, rows - start), items), p=CHANCES)
            expected += int((block[:, read] == 0).sum())
            for row, cells in enumerate(texts[block].tolist(), start):
                country = ("Česko", "Deutschland", "USA")[row % 3]
                file.write(f"{row},{country},{rng.lognormal(0, 0.5):.6f},{','.join(cells)}\n")
    return expected


def measure(program: str, path: Path) -> tuple[float, float, float, str]:
    """Wall seconds, CPU seconds, peak gigabytes and output."""
    start = time.perf_counter()
    command = [sys.executable, "-c", program, str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("A case failed.")
    unit = 1 if sys.platform == "darwin" else 1024
    cpu = usage.ru_utime + usage.ru_stime
    return time.perf_counter() - start, cpu, usage.ru_maxrss * unit / 1e9, output.strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "wide.csv"
        expected = write_table(path, rows)
        print(f"{rows:,} rows x {COLUMNS} columns, {path.stat().st_size / 1e6:.0f} MB")
        base, cpu, memory, _ = measure(YARDSTICK, path)
        print(f"pandas.read_csv: {base:.1f} s ({cpu:.1f} s of CPU), {memory:.2f} GB")
        for name, program in CASES.items():
            seconds, cpu, memory, counted = measure(program, path)
            if counted != str(expected):
                sys.exit(f"{name}: counted {counted} answers where there are {expected}.")
            verdict = "met" if seconds < SECONDS and memory < GIGABYTES else "missed"
            print(
                f"{name}: {seconds:.1f} s ({cpu:.1f} s of CPU), {memory:.2f} GB, "
                f"{seconds / base:.2f}x pandas' time: "
                + (verdict if rows == 100_000 else "not the target's size")
            )


if __name__ == "__main__":
    main()
