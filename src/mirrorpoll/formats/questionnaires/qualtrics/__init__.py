"""A Qualtrics survey definition (`.qsf`)."""

from mirrorpoll.formats.questionnaires.qualtrics.survey import read_qsf

__all__ = ["read_qsf"]
