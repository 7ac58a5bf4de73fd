"""A questionnaire as YAML that is pleasant to edit."""

import json
import re
from collections import Counter
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

from mirrorpoll.formats.documents.yaml_writing import comment, yaml_lines
from mirrorpoll.formats.questionnaires.dicts import questionnaire_to_dict
from mirrorpoll.survey import InputError, Questionnaire

_CHOICE_KEYS = ("options", "nonresponse")


def write_questionnaire(questionnaire: Questionnaire, path: str | Path) -> None:
    """Save a questionnaire as YAML, or as JSON if the name ends in `.json`."""
    path = Path(path)
    if path.suffix.lower() == ".json":
        text = json.dumps(questionnaire_to_dict(questionnaire), indent=2) + "\n"
    else:
        text = questionnaire_yaml(questionnaire)
    try:
        path.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another.") from None


def questionnaire_yaml(
    questionnaire: Questionnaire, remarks: Mapping[str, str] | None = None
) -> str:
    """YAML with shared scales, the notes as comments, and a remark above some questions."""
    data = questionnaire_to_dict(questionnaire)
    questions, traits = data.pop("questions"), data.pop("traits", {})
    lines = [line for note in data.pop("notes", []) for line in comment(note, bullet=True)]
    lines += [""] if lines else []
    for entry in [*questions, *traits.values()]:
        for key in entry.keys() & _CHOICE_KEYS:
            entry[key] = {choice["code"]: choice["label"] for choice in entry[key]}
    lines += yaml_lines(data)
    if scales := _share_scales(questions):
        lines += ["", "scales:", *yaml_lines(scales, "  ")]
    lines += ["", "questions:" if questions else "questions: []"]
    for entry in questions:
        first, *rest = yaml_lines(entry, "    ")
        remark = (remarks or {}).get(entry["id"], "")
        lines += [*comment(remark, indent="  "), f"  - {first.lstrip()}", *rest, ""]
    if traits:
        lines += ["traits:", *yaml_lines(traits, "  ")]
    return "\n".join(lines).rstrip("\n") + "\n"


def _share_scales(questions: list[dict[str, Any]]) -> dict[str, Any]:
    """Replace options that several questions have by a scale's name, and return the scales."""
    holders = [*questions, *(t for q in questions for t in q.get("translations", {}).values())]
    holders = [holder for holder in holders if "options" in holder]
    keys = [(_battery(holder), repr(holder["options"])) for holder in holders]
    uses = Counter(keys)
    scales: dict[str, Any] = {}
    names: dict[tuple[str, str], str] = {}
    for holder, key in zip(holders, keys, strict=True):
        if uses[key] > 1:
            if key not in names:
                base = f"{key[0]}_scale" if key[0] else _name_from_ends(holder["options"])
                names[key] = _unused(base, scales)
                scales[names[key]] = holder["options"]
            holder["options"] = names[key]
    return scales


def _battery(holder: dict[str, Any]) -> str:
    """`Q2` for `Q2_5` if its options await labels, which only its own battery will share."""
    options = holder["options"]
    if "id" not in holder or "verbatim" in holder or list(options) != list(options.values()):
        return ""
    return str(holder["id"].rpartition("_")[0] or holder["id"])


def _name_from_ends(options: dict[str, str] | list[str]) -> str:
    """A name such as `agree_to_disagree`."""
    labels = list(options.values() if isinstance(options, dict) else options)
    ends = ["_".join(re.findall(r"\w+", label.lower())[:3])[:24] for label in labels]
    name = f"{ends[0]}_{'to' if len(ends) > 2 else 'or'}_{ends[-1]}"
    return name if name[0].isalpha() else f"scale_{name}"


def _unused(base: str, taken: Container[str]) -> str:
    name, number = base, 1
    while name in taken:
        number += 1
        name = f"{base}_{number}"
    return name
