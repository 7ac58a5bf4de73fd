"""The kinds of answer that a question may take. `simulation.kinds` asks and reads each."""

from mirrorpoll.survey.kinds.choice import Choice
from mirrorpoll.survey.kinds.kind import Kind

KINDS: dict[str, type[Kind]] = {kind.name: kind for kind in (Choice,)}

__all__ = ["KINDS", "Choice", "Kind"]
