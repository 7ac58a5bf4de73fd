"""A Qualtrics survey definition (`.qsf`)."""

from mirrorpoll.formats.questionnaires.qualtrics.reading import read_qsf

__all__ = ["read_qsf"]
