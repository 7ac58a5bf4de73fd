"""The prompt folder of llm-survey-eval: World Values Survey questions, worded in full."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mirrorpoll.formats.datasets.wvs_codes import COUNTRY, MISSING
from mirrorpoll.formats.limits import MAX_OPTIONS, MAX_YAML_BYTES
from mirrorpoll.formats.text import read_limited
from mirrorpoll.survey import InputError, Option, Question, Questionnaire, Trait, listing
from mirrorpoll.survey.diagnostics import Diagnostic, note, warning

RANGES_FILE = "validators.txt"

_STYLES = {"score": "direct", "cot": "reasoning"}
_PROMPT_FILE = re.compile(r"(score|cot)\.([\w-]+)\.txt")
_RANGE = re.compile(r"([0-9]{1,6})\s*(to|or)\s*([0-9]{1,6})", re.IGNORECASE)

# How the prompts differ from the codes of the survey's seventh wave
_COUNTED_FROM_ZERO = {f"Q{number}" for number in range(122, 130)}
_NOT_OFFERED = {"Q111": "3"} | {f"Q{number}": "0" for number in range(241, 250)}
_ON_CORRUPTION = re.compile(r"corrupt|korrupt|korump")
_NEGATION = {"en": r"\bnot\b|n['’]t\b", "de": r"\bnicht\b|\bkein", "cs": r"\bne(měl|má|smí)"}
_NOT_IN_THE_PAPER = "Q22, Q36, Q82-Q90, Q125, Q130, Q174, Q175, Q183, Q189 and Q193"


def find_prompt_folder(source: Path) -> Path | None:
    """The folder that holds `validators.txt` and `prompts/`, given it or any of its parts."""
    if source.name == RANGES_FILE:
        return source.parent
    if _PROMPT_FILE.fullmatch(source.name):
        source = source.resolve().parent
    for folder in (source, source.resolve().parent):
        if _prompt_files(folder) and (folder == source or source.resolve().name == "prompts"):
            return folder
    return None


def read_prompt_folder(folder: str | Path, encoding: str | None = None) -> Questionnaire:
    """Every language and style in the folder, as each question's `verbatim` wording."""
    folder = Path(folder)
    files = _prompt_files(folder)
    if not files:
        raise InputError(f"{folder} has no prompts. Add files such as prompts/score.en.txt.")
    wordings = {key: _wordings(path, encoding) for key, path in files.items()}
    first = next(iter(files))
    ids = list(wordings[first])
    for key, path in files.items():
        _check_same_ids(path, list(wordings[key]), files[first], ids)
    scales = _scales(folder / RANGES_FILE, encoding)
    if len(scales) != len(ids):
        raise InputError(
            f"{folder / RANGES_FILE} has {len(scales)} ranges, but {files[first]} has {len(ids)} "
            "prompts. Give one range for each prompt, in the same order."
        )
    questions = []
    for question_id, options in zip(ids, scales, strict=True):
        verbatim: dict[str, dict[str, str]] = {}
        for (language, style), lines in wordings.items():
            verbatim.setdefault(language, {})[style] = lines[question_id]
        text = wordings[first][question_id]
        questions.append(_as_in_the_survey(Question(question_id, text, options, verbatim=verbatim)))
    return Questionnaire(
        tuple(questions),
        name="World Values Survey",
        language=first[0],
        missing=tuple(MISSING),
        traits={COUNTRY: Trait("Country")},
        diagnostics=tuple(_diagnostics(questions)),
    )


def _prompt_files(folder: Path) -> dict[tuple[str, str], Path]:
    """Files by language and style, English and direct first."""
    found = {
        (match[2].lower(), _STYLES[match[1]]): path
        for path in (folder / "prompts").glob("*.txt")
        if (match := _PROMPT_FILE.fullmatch(path.name))
    }
    return {key: found[key] for key in sorted(found, key=lambda key: (key[0] != "en", key))}


def _lines(path: Path, encoding: str | None) -> list[tuple[int, str]]:
    text = read_limited(path, encoding, MAX_YAML_BYTES)
    lines = enumerate(re.split(r"\r\n|\r|\n", text), start=1)
    # A spreadsheet adds separators to the ends of lines.
    return [(number, kept) for number, line in lines if (kept := line.strip().rstrip(";"))]


def _unquoted(cell: str) -> str:
    """A cell without the quotes that a spreadsheet puts around it."""
    match = re.fullmatch(r'"((?:[^"]|"")*)"', cell.strip())
    return (match[1].replace('""', '"') if match else cell).strip()


def _wordings(path: Path, encoding: str | None) -> dict[str, str]:
    wordings: dict[str, str] = {}
    for number, line in _lines(path, encoding):
        question_id, _, wording = map(_unquoted, line.partition(";"))
        if not wording or not re.fullmatch(r"[\w.-]+", question_id):
            raise InputError(
                f"{path}, line {number}: {line[:40]!r} is not `ID;wording`. "
                "Write each prompt on one line, like Q2;Friends."
            )
        if question_id in wordings:
            raise InputError(f"{path}, line {number}: {question_id} is given twice. Keep one.")
        wordings[question_id] = wording
    if len(wordings) > 10 and all(";" in wording for wording in wordings.values()):
        raise InputError(f"{path} has a third column. Keep only `ID;wording`.")
    return wordings


def _check_same_ids(path: Path, ids: list[str], first: Path, expected: list[str]) -> None:
    if ids != expected:
        differing = sorted(set(ids) ^ set(expected))
        how = f"only one of them has {listing(differing)}" if differing else "their order differs"
        raise InputError(
            f"{path} does not match {first.name}: {how}. {RANGES_FILE} goes by line, so give "
            "every prompt file the same questions in the same order."
        )


def _scales(path: Path, encoding: str | None) -> list[tuple[Option, ...]]:
    scales = []
    for number, line in _lines(path, encoding):
        match = _RANGE.fullmatch(line)
        if not match or not 0 < int(match[3]) - int(match[1]) < MAX_OPTIONS:
            raise InputError(
                f"{path}, line {number}: {line[:40]!r} is not a rising range of at most "
                f"{MAX_OPTIONS:,} answers. Write it like 1to4 or 1or2."
            )
        low, high = int(match[1]), int(match[3])
        points = range(low, high + 1) if match[2].lower() == "to" else (low, high)
        scales.append(tuple(Option(str(point), str(point)) for point in points))
    return scales


def _as_in_the_survey(question: Question) -> Question:
    """Line a prompt up with the survey's column and codes, unless it has been corrected."""
    codes = [option.code for option in question.options]
    if question.id in _COUNTED_FROM_ZERO and codes == ["1", "2", "3"]:
        return replace(question, recode={"0": "1", "1": "2", "2": "3"})
    if question.id in _NOT_OFFERED and _NOT_OFFERED[question.id] not in codes:
        return replace(question, missing=(_NOT_OFFERED[question.id],))
    if question.id == "Q199" and _ON_CORRUPTION.search(question.text):
        return replace(question, column="Q119", missing=("0",))
    return question


def _diagnostics(questions: list[Question]) -> Iterator[Diagnostic]:
    yield note(
        "wvs-needs-memory",
        "Later items of a battery, such as `Friends.`, make sense only after its first, "
        "so simulate these prompts with `memory: conversation`. They are worded for "
        "`prompt: direct` and `prompt: reasoning`.",
    )
    if recoded := [question.id for question in questions if question.recode]:
        text = f"People's codes 0-2 are read as the prompts' 1-3 in {listing(recoded)}."
        yield note("wvs-recoded", text).about(questions=recoded)
    if unoffered := {q.id: f"{q.id} ({q.missing[0]})" for q in questions if q.missing}:
        yield note(
            "wvs-not-offered",
            "People's answers that the prompts do not offer count as missing: "
            f"{listing(unoffered.values(), 12)}.",
        ).about(questions=unoffered)
    if any(question.column for question in questions):
        yield note(
            "wvs-misfiled",
            "The prompt filed as Q199 has the wording of the survey's Q119, "
            "so it is compared with that column.",
        ).about(questions=["Q199"])
    yield note(
        "wvs-not-in-paper",
        f"The tables of the llm-survey-eval paper leave out {_NOT_IN_THE_PAPER}.",
    )
    if faulty := [
        language
        for question in questions
        if question.id == "Q196"
        for language, styles in question.verbatim.items()
        if language in _NEGATION
        and not all(re.search(_NEGATION[language], wording) for wording in styles.values())
    ]:
        yield warning(
            "wvs-faulty-scale",
            f"The prompt of Q196 ({listing(faulty)}) describes both ends of its scale alike, and "
            "Q197 and Q198 lean on it. A model's answers to these three cannot be compared with "
            "people's.",
        ).about(questions=["Q196", "Q197", "Q198"])
