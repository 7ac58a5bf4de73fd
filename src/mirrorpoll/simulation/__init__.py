"""Personas, prompts, reading replies, the interview and the run store."""

from mirrorpoll.simulation.scheduler.collecting import Progress, ProgressUpdate

__all__ = ["Progress", "ProgressUpdate"]
