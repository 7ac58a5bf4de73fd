"""Finding a key that was written into a study, whose settings are stored and published."""

import re
from collections.abc import Mapping

_SECRET_FIELD = re.compile(
    r"key|token|.*(api|access|auth|bearer|secret|session)[_-]?(key|token)"
    r"|.*(secret|password|authorization|credentials)",
    re.IGNORECASE,
)
_KEY_SHAPE = re.compile(r"(?<![\w-])(sk-|gsk_|hf_|xai-|AIza)[\w-]{20,}")


def holds_secret(value: object, name: str = "") -> bool:
    """Whether a setting, or anything inside it, is named or shaped like a key."""
    if isinstance(value, Mapping):
        return any(holds_secret(inner, str(field)) for field, inner in value.items())
    if isinstance(value, list | tuple):
        return any(holds_secret(inner, name) for inner in value)
    if not isinstance(value, str) or not value:
        return False
    return bool(_SECRET_FIELD.fullmatch(name) or _KEY_SHAPE.search(value))
