"""Which model to open, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mirrorpoll.backends.secrets import holds_secret
from mirrorpoll.survey import InputError

SCHEMES = ("hf", "openai")


@dataclass(frozen=True)
class ModelSpec:
    """Enough to open a model in any process. It names a key's variable, never the key."""

    model: str  # hf:NAME, hf:FOLDER or openai:NAME

    base_url: str | None = None
    api_key_env: str | None = None
    concurrency: int | None = None
    requests_per_minute: float | None = None
    extra_body: Mapping[str, Any] = field(default_factory=dict)

    revision: str | None = None
    device: str | None = None  # None chooses CUDA, then MPS, then the CPU
    dtype: str | None = None  # None chooses by what the device does well
    memory_gb: float | None = None  # for caches and activations, beyond the weights

    def __post_init__(self) -> None:
        if self.scheme not in SCHEMES or not self.name:
            raise InputError(
                f"The model {self.model!r} must be hf:NAME or hf:FOLDER, which runs here, "
                "or openai:NAME, which calls a server."
            )
        # Checked here, since a run stores its settings before it opens a model.
        for name in ("base_url", "extra_body"):
            if holds_secret(getattr(self, name)):
                raise InputError(
                    f"The `{name}` of {self.model} seems to hold a key or a password, which would "
                    "be stored with the run. Remove it, and name the key's environment variable "
                    "in `api_key_env`."
                )

    @property
    def scheme(self) -> str:
        return self.model.partition(":")[0]

    @property
    def name(self) -> str:
        return self.model.partition(":")[2]
