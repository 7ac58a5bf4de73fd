"""Questionnaires in the files that researchers have, and in mirrorpoll's own YAML."""

from mirrorpoll.formats.questionnaires.dicts import questionnaire_from_dict, questionnaire_to_dict
from mirrorpoll.formats.questionnaires.opening import read_questionnaire

__all__ = ["questionnaire_from_dict", "questionnaire_to_dict", "read_questionnaire"]
