"""Sentences for the report's lower sections, and the reasons why a section is absent."""

from collections.abc import Sequence
from typing import NamedTuple

from mirrorpoll.report.text import one_line
from mirrorpoll.report.views import Row, Simulator, rows
from mirrorpoll.survey import STATUSES, Basis, ReplyExample, RunRecord, Status
from mirrorpoll.survey.wording import (
    as_sentence,
    counted,
    decimal,
    joined,
    known,
    p_value,
    percent,
    whole,
)

_ENTROPY_SUBJECTS = {
    "rejection_rate": "the model is rejected in {more} groups",
    "wasserstein": "the model's answers lie {further} along the scale",
}


class Absence(NamedTuple):
    section: str
    reason: str


def structure(simulator: Simulator) -> str:
    row = simulator.structure
    start = f"The two sets of correlations are {decimal(row['distance'])} apart"
    if not known(row["p_value"]):
        return f"{start}. There is no noise floor to compare that with. {as_sentence(row['note'])}"
    floor, test = decimal(row["distance_floor"]), p_value(row["p_value"])
    figures = f"{start}, where as many real people would be {floor} from the rest"
    if row["p_value"] <= simulator.result.settings.alpha:
        # The verdict shares alpha with other tests, so it asks for more than this.
        hang = "may hang" if simulator.verdict.uses["relations"].verdict == "unknown" else "hang"
        return (
            f"The model's answers {hang} together differently from people's. {figures} "
            f"({test}; {decimal(row['distance_debiased'])} with the noise taken out)."
        )
    return f"No difference in how answers hang together is detected. {figures} ({test})."


def entropy(simulator: Simulator, metric: str) -> str:
    row = simulator.entropy_correlation(metric)
    if not known(row.get("p_pearson")):
        return as_sentence(row.get("note", ""))
    figures = f"r = {decimal(row['pearson'], 2)}, {p_value(row['p_pearson'])}"
    if row["p_pearson"] > simulator.result.settings.alpha:
        return f"No clear link with how divided people are ({figures})."
    rises = row["pearson"] > 0
    subject = _ENTROPY_SUBJECTS[metric].format(
        more="more" if rises else "fewer", further="further off" if rises else "closer"
    )
    return f"Where people are more divided, {subject} ({figures})."


def replies(run: RunRecord) -> str:
    counts = run.status_counts()
    asked = sum(counts.values()) - counts[Status.SKIPPED]
    if not asked:
        return "No question was asked."
    if counts[Status.ANSWERED] == asked:
        return f"Every question put to the model got a usable answer ({whole(asked)} in all)."
    return (
        f"{percent(counts[Status.ANSWERED] / asked)} of the {whole(asked)} questions put to the "
        "model got a usable answer. The others were never replaced by a guess."
    )


def least_answered(simulator: Simulator) -> str:
    health = simulator.sample.health
    if health is None:
        return ""
    failures = [
        str(status) for status in STATUSES if status not in (Status.ANSWERED, Status.SKIPPED)
    ]
    lost = health.set_index("question")[failures].sum(axis=1).nlargest(3)
    named = joined(f"{one_line(name)} ({whole(count)})" for name, count in lost.items() if count)
    return f"Most were lost on {named}." if named else ""


def examples(run: RunRecord, each: int = 3) -> list[ReplyExample]:
    """A few different replies of each status."""
    chosen: list[ReplyExample] = []
    for status in STATUSES:
        distinct = {reply.text: reply for reply in run.examples if reply.status == status}
        chosen += list(distinct.values())[:each]
    return chosen


def order_effects(simulator: Simulator) -> list[Row]:
    """Its measured effects, largest first."""
    effects = rows(simulator.own(simulator.result["order_effects"]).dropna(subset="effect"))
    return sorted(effects, key=lambda row: -abs(row["effect"]))


def option_order(simulator: Simulator) -> str:
    effects, alpha = order_effects(simulator), simulator.result.settings.alpha
    if not effects:
        return "Not measured: no question is known to have been shown in more than one order."
    tested = [row for row in effects if known(row["p_value"])]
    if not tested:
        return "The order of the options varied, but its effect could not be tested."
    moved = sum(row["p_value"] <= alpha for row in tested)
    return (
        f"Listing an option first changed its share on {whole(moved)} of "
        f"{counted(len(tested), 'question')} at p ≤ {alpha:g}; chance alone would give about "
        f"{percent(alpha)} of them."
    )


def no_structure(simulator: Simulator) -> str:
    return as_sentence(simulator.structure.get("note", "")) or (
        "Correlations need individual respondents on both sides, who answered several "
        "ordered questions."
    )


def no_convergence(simulator: Simulator) -> str:
    if simulator.sample.basis in (Basis.EXACT, Basis.STATED):
        return "The model's shares were not sampled, so more respondents would not change them."
    return "A curve needs answers from several individual simulated respondents."


def absences(simulators: Sequence[Simulator]) -> list[Absence]:
    """The sections that no simulator has data for."""
    result, missing = simulators[0].result, []

    def because(reasons: Sequence[str]) -> str:
        return " ".join(list(dict.fromkeys(reasons))[:2])

    if len(result.groups) == 1:
        missing.append(Absence("Groups", "None were asked for. Name a column with `by`."))
    if not result.settings.regress:
        missing.append(
            Absence("Regressions", "None were asked for. Give a formula with `regress`.")
        )
    if result["persons"].empty:
        missing.append(
            Absence("Twins", "No rows are linked to people. Name a column with `person`.")
        )
    if not result.correlations:
        reasons = [no_structure(simulator) for simulator in simulators]
        missing.append(Absence("How answers hang together", because(reasons)))
    if not any(simulator.converges for simulator in simulators):
        reasons = [no_convergence(simulator) for simulator in simulators]
        missing.append(Absence("Would more answers help", because(reasons)))
    if not any(simulator.sample.run for simulator in simulators):
        reason = "The answers came from a table, which holds no raw replies, tokens or cost."
        missing.append(Absence("Health of the run", reason))
    return missing


def constant_questions(simulator: Simulator) -> str:
    constant = simulator.result.correlations[simulator.name].constant
    if not constant:
        return ""
    named = joined(map(one_line, constant), 8)
    return f"The model always gives the same answer to {named}; those correlations count as 0."
