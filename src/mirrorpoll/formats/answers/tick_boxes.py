"""Tick-all-that-apply questions: one yes/no question for each box."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mirrorpoll.formats.answers.cells import Cells
from mirrorpoll.survey import NOT_ASKED, Question, Questionnaire, match_key

_BOX = re.compile(r"(.+)(?: - )(.+)|(.+)_([^_]+)", re.DOTALL)


def is_box(question: Question) -> bool:
    """A tick box is a question whose `recode` turns a blank cell into its "no"."""
    return "" in question.recode


def split_box(question_id: str) -> tuple[str, str]:
    """The list that a box belongs to and its own part: `Q5` and `3` for `Q5_3`."""
    match = _BOX.fullmatch(question_id)
    return (match[1] or match[3], match[2] or match[4]) if match else (question_id, "")


def box_of(question: Question, ticked_list: Cells) -> Cells:
    """One box's cells, from a column that lists what was ticked: `1,3` or `Bus,Train`."""
    blank = question.recode[""]
    tick = next(option.code for option in question.options if option.code != blank)
    names = {split_box(question.id)[1], *question.recode} - {""}

    def spaced(text: str) -> str:
        return f",{','.join(match_key(part) for part in text.split(','))},"

    def box(text: str) -> str:
        if not text or (text.startswith("-") and text[1:].isdigit()):
            return text
        return tick if any(spaced(name) in spaced(text) for name in names) else blank

    return replace(ticked_list, texts=[box(text) for text in ticked_list.texts], holds_codes=True)


def fill_unticked(questionnaire: Questionnaire, answers: Mapping[str, NDArray[np.int16]]) -> None:
    """A blank box means no if the respondent ticked another box of its list, else not asked."""
    lists: dict[str, list[Question]] = {}
    for question in filter(is_box, questionnaire):
        lists.setdefault(split_box(question.id)[0], []).append(question)
    for boxes in lists.values():
        saw_it = np.any([answers[box.id] >= 0 for box in boxes], axis=0)
        for box in boxes:
            codes = [choice.code for choice in box.choices]
            if box.recode[""] in codes:
                # With a single box there is no telling who saw it, so every blank is a no.
                unticked = (answers[box.id] == NOT_ASKED) & (saw_it | (len(boxes) == 1))
                answers[box.id][unticked] = codes.index(box.recode[""])
