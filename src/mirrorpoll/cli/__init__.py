"""The command line: parse arguments, show progress, print, set the exit status."""

from mirrorpoll.cli.commands import app


def main() -> None:
    app(prog_name="mirrorpoll")
