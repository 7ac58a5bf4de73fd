"""`mirrorpoll init`: a questionnaire and a study to edit, from the files that a user has."""

from mirrorpoll.study.drafting.draft import Draft, draft_study

__all__ = ["Draft", "draft_study"]
