"""The registry's entry for `hf:` models."""

from dataclasses import replace
from pathlib import Path
from typing import Self

from pydantic import JsonValue

from mirrorpoll.backends.local.settings import LocalSettings
from mirrorpoll.backends.protocol import ClosableBackend
from mirrorpoll.backends.spec import ModelSpec, TokenCounter
from mirrorpoll.survey.errors import missing_extra


class LocalSpec(ModelSpec[LocalSettings]):
    scheme = "hf"
    usage = "hf:NAME or hf:FOLDER, which runs here"
    settings_type = LocalSettings
    holds_weights = True
    exact_probabilities = True

    def open(self) -> ClosableBackend:
        try:
            from mirrorpoll.backends.local.backend import LocalBackend
        except ModuleNotFoundError as error:
            raise missing_extra("local", error) from error
        return LocalBackend(self)

    def identity(self) -> dict[str, JsonValue]:
        return {"revision": self.settings.revision, "dtype": self.settings.dtype}

    def relative_to(self, folder: Path) -> Self:
        path = folder / Path(self.name).expanduser()
        is_path = path.is_dir() or self.name.startswith((".", "~"))
        return replace(self, model=f"hf:{path.resolve()}") if is_path else self

    def token_counter(self) -> TokenCounter:
        try:
            from mirrorpoll.backends.local.loading import load_chat_format
        except ModuleNotFoundError as error:
            raise missing_extra("local", error) from error
        return load_chat_format(self).count

    def revision_on_disk(self) -> str | None:
        if not Path(self.name).is_dir():
            return None
        try:
            from mirrorpoll.backends.local.loading import revision_of
        except ModuleNotFoundError:
            return None  # the model cannot run here, so no new answers can mix with stored ones
        return revision_of(self)
