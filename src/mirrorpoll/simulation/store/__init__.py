"""The run store: one SQLite file that holds every reply and what led to it."""

from mirrorpoll.simulation.store.changes import find_stored
from mirrorpoll.simulation.store.database import FILE_NAME, reading, writing
from mirrorpoll.simulation.store.ledger import Ledger
from mirrorpoll.simulation.store.register import (
    StoredCondition,
    register,
    stored_conditions,
    stored_questionnaire,
)

__all__ = [
    "FILE_NAME",
    "Ledger",
    "StoredCondition",
    "find_stored",
    "reading",
    "register",
    "stored_conditions",
    "stored_questionnaire",
    "writing",
]
