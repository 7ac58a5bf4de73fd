"""One spelling for each code, label and column name."""

import math
import re
import unicodedata

_DECIMAL = re.compile(r"([+-]?)(\d*)(?:\.(\d*))?", re.ASCII)
_TYPOGRAPHY = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "−": "-"})


def as_code(value: object) -> str:
    """A value as text, with `2`, `2.0`, `+2` and `02` all spelled `2`."""
    text = " ".join(str(value).split())
    match = _DECIMAL.fullmatch(text.replace("−", "-"))
    if not match or not (match[2] or match[3]):
        return text
    whole, fraction = match[2].lstrip("0") or "0", (match[3] or "").rstrip("0")
    digits = f"{whole}.{fraction}" if fraction else whole
    return f"-{digits}" if match[1] == "-" and digits != "0" else digits


def as_number(code: str) -> float | None:
    """The finite number that a code spells, if it spells one."""
    try:
        number = float(code)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in code else None


def match_key(value: object) -> str:
    """What two spellings share when they differ only in case, spacing or typography."""
    return as_code(unicodedata.normalize("NFKC", as_code(value).translate(_TYPOGRAPHY))).casefold()
