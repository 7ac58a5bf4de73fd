"""Read a file as text."""

from os import PathLike
from pathlib import Path

from charset_normalizer import from_bytes

from mirrorpoll.formats.files import binary_kind, read_bytes
from mirrorpoll.survey import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: str | PathLike[str], encoding: str | None = None) -> str:
    """A file's text without its byte-order mark: UTF-8, UTF-16 or Windows-1252, or `encoding`."""
    path = Path(path)
    data = read_bytes(path)
    if kind := binary_kind(data):
        raise InputError(f"{path} is not text: it is {kind}. Give it the ending that fits.")
    text = _decode_as(data, encoding, path) if encoding else _decode(data)
    if text is None or _is_binary(text):
        raise InputError(
            f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. If it is "
            "complete and in another encoding, name that with --encoding, such as cp1250."
        )
    return text.removeprefix("\ufeff")


def _decode(data: bytes) -> str | None:
    # The library's scores for garbled text misjudge tables and mixed scripts. With empty chunks
    # it has nothing to score, and takes the first encoding in which all the bytes are valid.
    match = from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    return None if match is None else str(match)


def _decode_as(data: bytes, encoding: str, path: Path) -> str:
    # Not through charset_normalizer, which does not say where decoding failed.
    try:
        return data.decode(encoding)
    except LookupError:
        raise InputError(
            f"There is no encoding {encoding!r}. Use a name such as utf-8, utf-16 or cp1252."
        ) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not {encoding} text. Correct --encoding or leave it out."
        ) from None


def _is_binary(text: str) -> bool:
    """Whether NULs are in the first line or frequent. A few may come from a model's replies."""
    return "\x00" in text[:1_000].partition("\n")[0] or text.count("\x00") > 10 + len(text) / 100


def read_limited(path: Path, encoding: str | None, most: int) -> str:
    """A file's text, if it is within `most` bytes on disk and once unpacked."""
    fits = not path.is_file() or path.stat().st_size <= most
    if not fits or len(text := read_text(path, encoding)) > most:
        raise InputError(
            f"{path} is larger than the limit of {most:,} bytes for such a file. "
            "Check that it is the right file, or split it."
        )
    return text
