"""Read a questionnaire from whatever file or folder holds it."""

from pathlib import Path

from mirrorpoll.formats.questionnaires.dicts import questionnaire_from_dict
from mirrorpoll.formats.questionnaires.references import with_references_resolved
from mirrorpoll.formats.questionnaires.yaml_files import load_yaml, place
from mirrorpoll.survey import Questionnaire


def read_questionnaire(source: str | Path, *, encoding: str | None = None) -> Questionnaire:
    """The questionnaire in a file or folder."""
    data = load_yaml(source, encoding, as_text=True)
    return with_references_resolved(
        questionnaire_from_dict(data, str(source)),
        lambda index: place(source, data, ("questions", index)),
    )
