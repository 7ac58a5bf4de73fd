"""The closing lines of a command, as plain text."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from mirrorpoll.analysis.result import Evaluation, GroupComparison
from mirrorpoll.report import advice, findings
from mirrorpoll.report.group_findings import splits
from mirrorpoll.report.text import one_line
from mirrorpoll.report.verdict import USES, answer, headline
from mirrorpoll.report.views import AnyResult, Simulator, ranked
from mirrorpoll.survey.wording import counted, decimal

_MOST_SIMULATORS = 12


def summary_text(result: AnyResult, width: int = 80) -> str:
    """The findings in a few plain lines, without the result's notes and warnings."""
    width = max(width, 40)
    if isinstance(result, GroupComparison):
        blocks = _group_blocks(result, width)
    else:
        blocks = _evaluation_blocks(result, width)
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _evaluation_blocks(result: Evaluation, width: int) -> Iterator[list[str]]:
    simulators = ranked(result)
    first = simulators[0]
    if len(simulators) > 1:
        yield _ranking(simulators, width)
        yield _wrapped(findings.lead(simulators), width)
    yield [
        *_wrapped(f"Can {first.label} stand in for these people?", width),
        *_wrapped(str(headline(first)), width),
    ]
    yield _uses(first, width)
    how_far = (findings.distance, findings.yardsticks, findings.spread, findings.baselines)
    yield _wrapped(" ".join(sentence(first) for sentence in how_far), width)
    yield _wrapped(findings.coefficients(first), width)
    if furthest := findings.furthest_questions(first):
        lines = (f"  {decimal(q.distance)}  {q.state:<12}  {q.label}" for q in furthest)
        yield ["Worst questions:", *(_cut(line, width) for line in lines)]
    how_sure = (advice.next_step, advice.firmness, advice.sample_size, findings.left_out)
    sentences = [*(sentence(first) for sentence in how_sure), findings.weighting(result)]
    yield _wrapped(" ".join(sentences), width)


def _uses(simulator: Simulator, width: int) -> list[str]:
    lines = []
    for use in USES:
        own = answer(simulator, use)
        start = f"  {use.capitalize():<13}{own.short:<9}"
        first, *rest = _wrapped(own.reason, width - len(start))
        lines += [start + first, *(" " * len(start) + line for line in rest)]
    return lines


def _ranking(simulators: Sequence[Simulator], width: int) -> list[str]:
    shown = simulators[:_MOST_SIMULATORS]
    table: list[tuple[str, ...]] = [
        ("Simulator", "Distance", "Perfect", "Uniform", "Match", "Differ", "Verdict")
    ]
    for simulator in shown:
        scores, tested = simulator.overall, simulator.tested
        table.append(
            (
                simulator.label,
                *map(decimal, (scores["tvd"], scores["tvd_floor"], simulator.baseline("uniform"))),
                *(f"{scores[name]:.0f}" if tested else "" for name in ("equivalent", "different")),
                answer(simulator).short,
            )
        )
    figures = [
        "".join(
            cell.rjust(len(title) + 2) for cell, title in zip(row[1:], table[0][1:], strict=True)
        )
        for row in table
    ]
    room = min(max(cell_len(row[0]) for row in table), max(width - len(figures[0]), 0))
    lines = []
    for row, numbers in zip(table, figures, strict=True):
        # A grid's names differ at either end, so a long one is wrapped and never cut.
        name = row[0]
        if cell_len(name) > room:
            lines += _wrapped(name, width)
            name = ""
        lines.append(_cut((set_cell_size(name, room) + numbers).rstrip(), width))
    if len(simulators) > len(shown):
        lines.append(f"and {len(simulators) - len(shown)} more, in summary.csv")
    return lines


def _group_blocks(result: GroupComparison, width: int) -> Iterator[list[str]]:
    questions = counted(len(result.questionnaire), "question")
    yield _wrapped(
        f"The distance between two groups is the share of one group's answers that would have to "
        f"change to match the other's, averaged over {questions}.",
        width,
    )
    for split in splits(result):
        lines = (line for text in split.sentences() for line in _wrapped(text, width - 2))
        yield [_cut(split.label, width), *(f"  {line}" for line in lines)]
    yield _wrapped(findings.weighting(result), width)


def _wrapped(text: str, width: int) -> list[str]:
    """Wrapped by the columns that characters fill, which for Chinese is two each."""
    line = one_line(text)
    parts = Text(line).wrap(Console(width=width), width) if line else ()
    return [part.plain.rstrip() for part in parts]


def _cut(line: str, width: int) -> str:
    return line if cell_len(line) <= width else f"{set_cell_size(line, width - 3).rstrip()}..."
