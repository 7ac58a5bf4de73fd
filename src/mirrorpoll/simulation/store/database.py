"""Opening a run's file: its format, its lock, and what to say when the disk fails."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from mirrorpoll.survey import InputError, RunError

FILE_NAME = "run.sqlite"
FORMAT_VERSION = 1
_LOCK_NAME = ".run.lock"
_APPLICATION_ID = 0x4D504F4C


@contextmanager
def writing(folder: Path | None) -> Iterator[sqlite3.Connection]:
    """The folder's store, created if need be, and locked. Without a folder it is temporary."""
    if folder is None:
        with _explained("a temporary run"), closing(sqlite3.connect("")) as database:
            _create(database)
            yield database
        return
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The folder {folder} cannot be made ({error.strerror}). Choose another for the run."
        ) from error
    path = folder / FILE_NAME
    with _explained(path), _locked(folder), closing(sqlite3.connect(path)) as database:
        is_new = _is_new(database, path)
        # With a write-ahead log a commit survives a killed process without waiting for the disk.
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        if is_new:
            _create(database)
        try:
            yield database
        finally:
            # Leaving WAL mode merges that log into the one file. If this fails, nothing is lost.
            with suppress(sqlite3.Error):
                database.rollback()
                database.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")


@contextmanager
def reading(folder: Path | None) -> Iterator[sqlite3.Connection]:
    """A snapshot of the folder's store, even in mid-run. A missing store reads as an empty one."""
    if folder is not None and (path := folder / FILE_NAME).exists():
        address = f"{path.resolve().as_uri()}?mode=rw"  # to recover after a kill; never creates
        with _explained(path), closing(sqlite3.connect(address, uri=True)) as database:
            database.executescript("PRAGMA query_only = ON; BEGIN;")
            if not _is_new(database, path):
                yield database
                return
    with writing(None) as database:
        yield database


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    # SQLite's own file lock works on every platform and ends with the process.
    with closing(sqlite3.connect(folder / _LOCK_NAME, timeout=0)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE;")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise InputError(
                f"Another process is already running a study in {folder}. "
                "Wait for it to end, or choose another folder."
            ) from None
        yield


def _is_new(database: sqlite3.Connection, path: Path) -> bool:
    if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        return True
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise InputError(f"{path} is not a mirrorpoll run. Choose another folder.")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
        raise InputError(
            f"{path} has the newer store format version {version}, and this mirrorpoll reads "
            f"format version {FORMAT_VERSION}. Upgrade mirrorpoll."
        )
    return False


def _create(database: sqlite3.Connection) -> None:
    schema = files("mirrorpoll.simulation.store").joinpath("schema.sql").read_text("utf-8")
    database.executescript(f"BEGIN; {schema} COMMIT;")


@contextmanager
def _explained(path: Path | str) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            raise InputError(
                f"{path} is damaged, or is not a mirrorpoll run ({error}). "
                "Restore it from a copy, or choose another folder."
            ) from error
        if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_BUSY):
            raise InputError(
                f"{path} cannot be used ({error}). Check that you may write to its folder "
                "and that no other program holds it open."
            ) from error
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise RunError(
                f"Writing {path} failed ({error}); the disk may be full. What was stored is "
                "kept: make room, then run the same command again."
            ) from error
        raise
