"""Parse YAML 1.2 into dicts and lists that know the line of each entry.

ruamel.yaml parses, and the data is built here from its events, because none of its loaders fits.
The round-trip loader turns the labels `1.10` and `007` into numbers. The base loader has no
lines or merge keys, and cannot tell `null` from `"null"`. Both silently cut `Issue #1` short, and
neither can stop at our limits before it has built the whole document.
"""

import re
from collections.abc import Iterator, Sized
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from mirrorpoll.formats.limits import MAX_ALIASES, MAX_DEPTH, MAX_ENTRIES, MAX_VALUES
from mirrorpoll.survey import InputError, as_number

_NULL = re.compile(r"~|null|Null|NULL")
_BOOLEAN = re.compile(r"true|True|TRUE|false|False|FALSE")
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
# What YAML would silently cut from `Issue #1` and from `[Under $10,000]`
_NUMBER_SIGN = re.compile(r" #\d")
_THOUSANDS = re.compile(r"(?<=\d),\d{3}(?!\d)")
_STANDARD_TAG = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|null|seq|map)")


class LinedDict(dict[Any, Any]):
    """A mapping with the line of each key."""

    lines: dict[Any, int]


class LinedList(list[Any]):
    """A list with the line of each item."""

    lines: dict[Any, int]


class NullWord(str):
    """An unquoted `null` or `~`. It is text as an option's label, and no value anywhere else."""


def parse_yaml(text: str, source: str, *, as_text: bool) -> object:
    """The one document in `text`, or None if there is none."""
    try:
        return _Builder(text, source, as_text).document()
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(
            f"{source}, line {line}: YAML does not allow the character "
            f"U+{error.character:04X}. Remove it."
        ) from None
    except MarkedYAMLError as error:
        raise InputError(_syntax_message(error, text, source)) from None
    except InputError:
        raise
    except (YAMLError, AssertionError, OverflowError, ValueError) as error:
        # The scanner asserts on an unknown %YAML version and overflows on a bad \U escape.
        raise InputError(f"{source} is not valid YAML ({error}). Correct it.") from None


def _syntax_message(error: MarkedYAMLError, text: str, source: str) -> str:
    mark = error.problem_mark or error.context_mark
    cure = "Check the indentation, and put quotes around text that holds `: `, a comma or brackets."
    if text[mark.index : mark.index + 1] == "\t":
        cure = "Use spaces in place of tabs."
    elif text.startswith("```", mark.index):
        cure = "Remove the lines of backticks."
    elif "\xa0" in text[: mark.index + 1]:
        line = text.count("\n", 0, text.rindex("\xa0", 0, mark.index + 1)) + 1
        cure += f" Line {line} has a no-break space, which YAML does not take for a space."
    elif "escape" in str(error.problem):
        cure = "Put text that holds a backslash in single quotes."
    start = error.context_mark
    since = f" in what starts on line {start.line + 1}" if start and start.line < mark.line else ""
    return (
        f"{source}, line {mark.line + 1}: this is not valid YAML ({error.problem}{since}). {cure}"
    )


class _Builder:
    """Builds a document from the parser's events. `in_flow` means inside `[...]` or `{...}`."""

    def __init__(self, text: str, source: str, as_text: bool) -> None:
        self.text, self.source, self.as_text = text, source, as_text
        self.events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self.anchors: dict[str, tuple[object, int]] = {}  # the value and its expanded size
        self.values = self.aliases = 0

    def document(self) -> object:
        data = None
        for event in self.events:
            if isinstance(event, events.DocumentStartEvent):
                following = self.node(next(self.events), depth=0, in_flow=False)
                if data is not None and following is not None:
                    raise self.refusal(event, "a second document starts here. Remove the `---`.")
                data = following if data is None else data
        return data

    def refusal(self, event: Any, problem: str) -> InputError:
        return InputError(f"{self.source}, line {event.start_mark.line + 1}: {problem}")

    def count_values(self, event: Any, values: int) -> None:
        self.values += values
        if self.values > MAX_VALUES:
            raise self.refusal(
                event,
                f"with its aliases expanded, the file passes the limit of {MAX_VALUES:,} values. "
                "Use fewer aliases, or split the file.",
            )

    def check_length(self, event: Any, entries: Sized) -> None:
        if len(entries) >= MAX_ENTRIES:
            raise self.refusal(event, f"a list passes the limit of {MAX_ENTRIES:,}. Split it.")

    def node(self, event: Any, depth: int, in_flow: bool) -> object:
        if isinstance(event, events.AliasEvent):
            return self.alias(event)
        if depth > MAX_DEPTH:
            raise self.refusal(event, f"nested more than {MAX_DEPTH} levels deep. Flatten it.")
        if event.tag and not _STANDARD_TAG.fullmatch(str(event.tag)):
            raise self.refusal(
                event, "tags are not read. Put quotes around text that starts with `!`."
            )
        before = self.values
        self.count_values(event, 1)
        value: object
        if isinstance(event, events.ScalarEvent):
            value = self.scalar(event, in_flow)
        elif isinstance(event, events.SequenceStartEvent):
            value = self.sequence(depth + 1, bool(event.flow_style))
        else:
            value = self.mapping(depth + 1, bool(event.flow_style))
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - before
        return value

    def alias(self, event: Any) -> object:
        self.aliases += 1
        if self.aliases > MAX_ALIASES:
            raise self.refusal(event, f"more than {MAX_ALIASES:,} aliases. Use fewer.")
        if event.anchor not in self.anchors:
            raise self.refusal(
                event,
                f"the alias *{event.anchor} names no finished anchor above it. "
                "Define it first, or put quotes around text that starts with `*`.",
            )
        value, size = self.anchors[event.anchor]
        self.count_values(event, size)
        return value

    def scalar(self, event: Any, in_flow: bool) -> object:
        text: str = event.value
        if event.style in ("|", ">"):
            return text.rstrip("\n") if self.as_text else text
        if event.style or str(event.tag).endswith(":str"):
            return text
        if not text:
            return None
        end = event.end_mark.index
        if as_number(text) is None and (
            cut := _NUMBER_SIGN.match(self.text, end)
            or (_THOUSANDS.match(self.text, end) if in_flow else None)
        ):
            raise self.refusal(
                event,
                f"YAML would end the text {text[-40:]!r} before {cut[0].strip()!r}. "
                "Put the whole text in quotes, or a space after the `#` or comma.",
            )
        if _NULL.fullmatch(text):
            return NullWord(text) if self.as_text else None
        if self.as_text:
            return text
        if _BOOLEAN.fullmatch(text):
            return text.lower() == "true"
        if _INTEGER.fullmatch(text):
            return int(text)
        return float(text) if _DECIMAL.fullmatch(text) else text

    def sequence(self, depth: int, in_flow: bool) -> LinedList:
        items = LinedList()
        items.lines = {}
        while not isinstance(event := next(self.events), events.SequenceEndEvent):
            self.check_length(event, items)
            items.lines[len(items)] = event.start_mark.line + 1
            items.append(self.node(event, depth, in_flow))
        return items

    def mapping(self, depth: int, in_flow: bool) -> LinedDict:
        pairs = LinedDict()
        pairs.lines = {}
        while not isinstance(event := next(self.events), events.MappingEndEvent):
            self.check_length(event, pairs)
            key = self.node(event, depth, in_flow)
            value = self.node(next(self.events), depth, in_flow)
            if isinstance(key, dict | list):
                raise self.refusal(
                    event, "a key must be text. Put quotes around text that starts with a bracket."
                )
            if key in pairs.lines:
                raise self.refusal(
                    event,
                    f"the key {key!r} is given twice, first on line {pairs.lines[key]}. "
                    "Keep one of them.",
                )
            if key == "<<" and not getattr(event, "style", None):
                self.merge(event, pairs, value)
            else:
                pairs[key], pairs.lines[key] = value, event.start_mark.line + 1
        return pairs

    def merge(self, event: Any, pairs: LinedDict, merged: object) -> None:
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise self.refusal(event, "`<<` merges mappings only. Give it one.")
            for key, value in other.items():
                pairs.setdefault(key, value)
