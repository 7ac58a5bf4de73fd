"""A `.qsf` file as a questionnaire, with a note on all that does not carry over."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from mirrorpoll.formats.documents.validation import validated
from mirrorpoll.formats.questionnaires.qualtrics.elements import (
    Blocks,
    Step,
    SurveyFile,
    SurveyQuestion,
)
from mirrorpoll.formats.questionnaires.qualtrics.flow import (
    Fielding,
    as_ask_if,
    clauses_of,
    fielded,
)
from mirrorpoll.formats.questionnaires.qualtrics.questions import items_of, why_left_out
from mirrorpoll.survey import InputError, Question, Questionnaire, listing, match_key
from mirrorpoll.survey.diagnostics import from_text

_MEDIA = re.compile(r"<(img|video|audio|iframe)\b", re.IGNORECASE)

_UNORDERED = "The options of {} do not read as a scale, so they count as unordered."
_NONRESPONSE = "Options such as `Don't know` count as non-response in {}."
_TICK_BOXES = "Each choice of the multi-answer {} is a yes/no question."
_AT_RANDOM = "A random part of the people saw {}. A model is asked all of them."
_AFTER_EXIT = "Some answers ended the survey before {}. A model is asked them regardless."
_ROUTES = "Several branches of the flow lead to {}. A model is always asked, at the first place."
_NOTES = (_UNORDERED, _NONRESPONSE, _TICK_BOXES, _AT_RANDOM, _AFTER_EXIT, _ROUTES)

_PICTURES = "People saw pictures or other media in {}, which a model does not see."
_PIPED = "The wording of {} holds piped text, `${{...}}`, which a model sees unfilled. Reword it."
_LOGIC = "`ask_if` cannot express the logic that showed {}, so a model is always asked."
_MERGED = "Several choices share one recode value in {}, so they are one option."
_RENAMED = (
    "Questions share an export tag, so the later are named {}. "
    "Give their columns in the export the same names."
)
_WARNINGS = (_PICTURES, _PIPED, _LOGIC, _MERGED, _RENAMED)


def read_qsf(data: object, path: Path) -> Questionnaire:
    """The fielded closed questions in the JSON of a `.qsf`."""
    file = validated(SurveyFile, data, path)
    payloads = {element.element: element.payload for element in file.survey_elements}
    sources = {
        str(element.payload.get("QuestionID") or element.primary_attribute): element.payload
        for element in file.survey_elements
        if element.element == "SQ" and isinstance(element.payload, dict)
    }
    blocks = validated(Blocks, {"Payload": payloads.get("BL")}, f"{path}, its blocks").payload
    flow = validated(Step, payloads.get("FL") or {}, f"{path}, its flow")
    shown = fielded(flow, blocks) if blocks else {qid: Fielding() for qid in sources}

    survey = _Survey(file.survey_entry.survey_language.lower())
    for qid, fielding in shown.items():
        if qid not in sources:
            raise InputError(f"{path} lists the question {qid} but lacks it. Export it again.")
        source = validated(SurveyQuestion, sources[qid], f"{path}, question {qid}")
        survey.add(qid, source, fielding)
    notes = [f"Left out ({kind}): {listing(tags, 20)}." for kind, tags in survey.left_out.items()]
    if unfielded := len(sources.keys() - shown.keys()):
        notes.append(f"Left out (in the trash or outside the survey flow): {unfielded} questions.")
    if not survey.questions:
        raise InputError(
            f"{path} has no multiple-choice or matrix question that was fielded. "
            + " ".join([*notes, "Check that it is the right survey."])
        )
    return Questionnaire(
        tuple(survey.questions.values()),
        name=file.survey_entry.survey_name,
        language=survey.language,
        diagnostics=from_text(
            "qualtrics", (*notes, *survey.sentences(_NOTES)), survey.sentences(_WARNINGS)
        ),
    )


class _Survey:
    """The questions so far, and what there is to say about them."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.questions: dict[str, Question] = {}
        self.located: dict[str, tuple[Question, str]] = {}
        self.left_out: dict[str, list[str]] = defaultdict(list)
        self.about: dict[str, list[str]] = defaultdict(list)

    def sentences(self, templates: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(t.format(listing(self.about[t], 12)) for t in templates if self.about[t])

    def add(self, qid: str, source: SurveyQuestion, fielding: Fielding) -> None:
        tag = source.data_export_tag.strip() or qid
        if kind := "loop and merge" if fielding.looped else why_left_out(source):
            self.left_out[kind].append(tag)
            return
        own = clauses_of(source.display_logic) + clauses_of(source.in_page_display_logic)
        ask_if = as_ask_if(fielding.clauses + own, self.located)
        items = items_of(source, qid, tag, self.language)
        for item in items:
            question = replace(item.question, ask_if=ask_if or {})
            while match_key(question.id) in self.questions:
                question = replace(question, id=f"{question.id}_{qid}")
                self.about[_RENAMED].append(question.id)
            self.questions[match_key(question.id)] = question
            self.located |= {locator: (question, code) for locator, code in item.selects.items()}

        first = items[0]
        choices = [*source.choices.values(), *source.answers.values()]
        html = " ".join([source.question_text, *(choice.display for choice in choices)])
        applies = {
            _UNORDERED: not first.question.has_scale,
            _NONRESPONSE: bool(first.question.nonresponse),
            _TICK_BOXES: "" in first.question.recode,
            _AT_RANDOM: fielding.at_random,
            _AFTER_EXIT: fielding.after_exit,
            _ROUTES: fielding.several_routes,
            _PICTURES: bool(_MEDIA.search(html)),
            _PIPED: "${" in html,
            _LOGIC: ask_if is None,
            _MERGED: len(set(first.selects.values())) < len(first.selects),
        }
        for template in filter(applies.__getitem__, applies):
            self.about[template].append(tag)
