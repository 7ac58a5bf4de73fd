"""What a backend is: conversations in, text or probabilities out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Request:
    """One conversation that awaits the assistant's next turn.

    Without `continuations` the backend writes that turn. With them it gives the probability that
    the turn, begun with `cue`, goes on with each one: temperature and top-p apply over the whole
    vocabulary, `A` and ` A` are summed, and `1` excludes `10`.
    """

    messages: tuple[Message, ...]
    continuations: tuple[str, ...] = ()
    cue: str = ""
    temperature: float = 1.0  # 0 is greedy
    top_p: float = 1.0
    max_tokens: int = 256
    seed: int = 0  # below 2**31, which every server accepts
    # Requests with one `thread` share a prefix, so a cluster keeps them on one worker.
    thread: str = ""
    # Whether a later request will extend this conversation, so its cache is worth keeping.
    continues: bool = False


class Stop(StrEnum):
    """Why a reply ended."""

    DONE = "done"
    LENGTH = "length"  # cut off at `max_tokens`
    FILTERED = "filtered"  # a content filter, or a refusal that the server marks as one
    CONTEXT_FULL = "context_full"  # nothing was computed: shorten the conversation and ask again
    FAILED = "failed"  # this call failed for good, though others may work; see `detail`


@dataclass(frozen=True, slots=True)
class Reply:
    """A backend's answer to one request."""

    text: str = ""
    stop: Stop = Stop.DONE
    # One per continuation, after temperature and top-p, not rescaled. All may be 0.
    probabilities: tuple[float, ...] | None = None
    # The continuations' total probability before temperature and top-p
    label_probability: float | None = None
    # The most probability that continuations absent from a server's short list can hold
    unlisted_probability: float = 0.0
    reasoning: str = ""  # where a server returns it apart from the text
    prompt_tokens: int = 0
    completion_tokens: int = 0  # includes `reasoning_tokens`
    reasoning_tokens: int = 0
    detail: str = ""  # the server's own finish reason, or the error
    # What differed from the request or is only known now, such as a dropped temperature or the
    # served model's full name. JSON values.
    used: Mapping[str, Any] | None = None
    warning: str = ""  # for the user; equal warnings are shown once


@dataclass(frozen=True)
class BackendInfo:
    """What a backend is and can do, known before the first request."""

    model: str
    revision: str = ""
    writes_text: bool = True
    gives_probabilities: bool = False
    # Probabilities cover the whole vocabulary, so direct answers can be drawn from them.
    exact_probabilities: bool = False
    batch_size: int = 1  # the most requests for one call of `respond`
    concurrency: int = 1  # the most calls of `respond` at once, each on a thread of its own
    details: Mapping[str, Any] = field(default_factory=dict)  # recorded with the run
    notes: tuple[str, ...] = ()  # for the user
    context_tokens: int | None = None  # the longest conversation, if known
    cache_tokens: int = 0  # how many tokens each worker keeps between turns, if known
    workers: int = 1  # copies of the model, each with its own cache


@runtime_checkable
class Backend(Protocol):
    """A way to reach a model. It may also have a `close()`, which stops calls in flight."""

    @property
    def info(self) -> BackendInfo: ...

    def respond(self, requests: Sequence[Request]) -> Iterable[tuple[int, Reply]]:
        """Yield each request's index with its reply, once, in any order.

        Raise `InputError` or `RunError` when no later call can succeed either.
        """
        ...


class ClosableBackend(Backend, Protocol):
    """A backend that mirrorpoll opens itself, and so must close."""

    def close(self) -> None: ...


@runtime_checkable
class RateLimited(Protocol):
    """A backend whose rate limit holds for all the workers of a cluster together."""

    def share_rate_limit(self, processes: int) -> None: ...
