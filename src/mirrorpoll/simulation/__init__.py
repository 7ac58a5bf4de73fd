"""Putting a questionnaire to a model.

`personas` says who is asked, `prompts` and `kinds` word each question, and `interview` decides
what to ask next. `scheduler` makes the calls, `store` keeps every reply, and `answers` reads
them, through `kinds` and `replies`, into `Responses`.
"""

from mirrorpoll.simulation.scheduler.progress import Progress, ProgressUpdate

__all__ = ["Progress", "ProgressUpdate"]
