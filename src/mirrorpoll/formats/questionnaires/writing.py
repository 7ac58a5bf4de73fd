"""Write a questionnaire as YAML that is pleasant to edit."""

import re
from collections import Counter
from collections.abc import Container, Mapping
from typing import Any

from mirrorpoll.formats.documents.yaml_writing import comment, yaml_lines
from mirrorpoll.formats.questionnaires.dicts import questionnaire_to_dict
from mirrorpoll.survey import Questionnaire, as_number

_CHOICE_KEYS = ("options", "nonresponse")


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
    entries = [*questions, *(t for q in questions for t in q.get("translations", {}).values())]
    entries = [entry for entry in entries if "options" in entry]
    keys = [(_battery(entry), repr(entry["options"])) for entry in entries]
    uses = Counter(keys)
    scales: dict[str, Any] = {}
    names: dict[tuple[str, str], str] = {}
    for entry, key in zip(entries, keys, strict=True):
        if uses[key] > 1:
            if key not in names:
                base = f"{key[0]}_scale" if key[0] else _name_from_ends(entry["options"])
                names[key] = _unused(base, scales)
                scales[names[key]] = entry["options"]
            entry["options"] = names[key]
    return scales


def _battery(entry: dict[str, Any]) -> str:
    """`Q2` for `Q2_5` if its options are bare codes, and otherwise "".

    The user will label those codes, and the labels will fit this battery only.
    """
    options = entry["options"]
    if "id" not in entry or "verbatim" in entry:
        return ""
    if any(code != label or as_number(code) is None for code, label in options.items()):
        return ""
    return str(entry["id"].rpartition("_")[0] or entry["id"])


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
