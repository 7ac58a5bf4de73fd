"""Where calls go, and which key may go with them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from mirrorpoll.backends.hosted.settings import HostedSettings
from mirrorpoll.backends.spec import ModelSpec
from mirrorpoll.survey import InputError

OPENAI_URL = "https://api.openai.com/v1"

_LOOPBACK = re.compile(r"localhost|::1|127(\.\d+){3}")
# Shorter keys are placeholders such as EMPTY, and removing them would garble replies.
_SHORTEST_SECRET = 8


@dataclass(frozen=True)
class Endpoint:
    url: str
    key_variable: str | None = None
    key: str = field(default="", repr=False)

    @property
    def is_openai(self) -> bool:
        return self.url == OPENAI_URL

    @property
    def is_loopback(self) -> bool:
        return bool(_LOOPBACK.fullmatch(urlsplit(self.url).hostname or ""))

    @property
    def exposes_key(self) -> bool:
        return bool(self.key) and self.url.startswith("http:") and not self.is_loopback

    def scrub(self, text: str) -> str:
        """Remove the key from what a server said: some quote it back."""
        if len(self.key) < _SHORTEST_SECRET:
            return text
        # JSON may write any sign as an escape, and some servers do so for `/`, `+` and `=`.
        spellings = (
            c if c.isalnum() else rf"(?:\\*{re.escape(c)}|\\+u(?i:{ord(c):04x}))" for c in self.key
        )
        return re.sub("".join(spellings), "[key]", text)


def find_endpoint(spec: ModelSpec[HostedSettings], environment: Mapping[str, str]) -> Endpoint:
    """Only OpenAI's own address gets `OPENAI_API_KEY` without the study asking for it."""
    base_url = spec.settings.base_url
    url = checked_url(base_url, spec.model) if base_url else _default_url(spec, environment)
    variable = spec.settings.api_key_env or ("OPENAI_API_KEY" if url == OPENAI_URL else None)
    if variable is None:
        return Endpoint(url)
    return Endpoint(url, variable, _read_key(spec, variable, environment))


def _default_url(spec: ModelSpec[HostedSettings], environment: Mapping[str, str]) -> str:
    # Following the variable would hide the server from the run's record. Ignoring it would send
    # OpenAI the prompts and the key that were meant for another host.
    if environment.get("OPENAI_BASE_URL", "").rstrip("/") not in ("", OPENAI_URL):
        raise InputError(
            f"OPENAI_BASE_URL is set, but {spec.model} has no `base_url`, and mirrorpoll takes "
            "the address from the study alone. Put it under `base_url`, with `api_key_env` if "
            "that server needs a key, or unset the variable to call OpenAI."
        )
    return OPENAI_URL


def checked_url(base_url: str, model: str) -> str:
    # The address is never quoted here, since a bad one may hold a password.
    url = base_url.strip().rstrip("/").removesuffix("/chat/completions")
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable() or " " in url:
        raise InputError(
            f"The `base_url` of {model} is not a web address. "
            "Write it like http://127.0.0.1:8080/v1."
        )
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            f"The `base_url` of {model} holds a password or a query, which would be stored "
            "with the run. Remove it, and name the key's environment variable in `api_key_env`."
        )
    return parts.geturl()


def _read_key(
    spec: ModelSpec[HostedSettings], variable: str, environment: Mapping[str, str]
) -> str:
    key = environment.get(variable, "").strip()
    if not key and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", variable):
        # Not quoted, since it may be the key itself.
        raise InputError(
            f"The `api_key_env` of {spec.model} names no environment variable that is set. "
            "It takes a variable's name, such as OPENAI_API_KEY, never the key itself."
        )
    if not key:
        cure = "" if spec.settings.base_url else " For a server of your own, set `base_url`."
        raise InputError(
            f"{spec.model} needs a key, but the environment variable {variable} is not set. "
            f"Set it to the key.{cure}"
        )
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(
            f"The key in {variable} holds a space or a character outside ASCII. Copy it again."
        )
    return key
