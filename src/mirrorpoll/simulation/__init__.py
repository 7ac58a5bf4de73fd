"""Personas, prompts, reading replies, the interview and the run store."""

from mirrorpoll.simulation.fieldwork import Progress, ProgressUpdate

__all__ = ["Progress", "ProgressUpdate"]
