"""Reading a chat completion, in the shapes that servers really send."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from mirrorpoll.backends.hosted.faults import Fault, Kind, read_fault
from mirrorpoll.backends.protocol import Stop

_STOPS = {
    "length": Stop.LENGTH,
    "max_tokens": Stop.LENGTH,
    "model_length": Stop.LENGTH,
    "content_filter": Stop.FILTERED,
    "refusal": Stop.FILTERED,
    "safety": Stop.FILTERED,
}
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


class Tokens(NamedTuple):
    prompt: int = 0
    completion: int = 0  # includes `reasoning`
    reasoning: int = 0

    def plus(self, other: "Tokens") -> "Tokens":
        return Tokens(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


class Position(NamedTuple):
    """One written token, and the likeliest tokens in its place with their probabilities."""

    written: str
    candidates: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Completion:
    text: str = ""
    reasoning: str = ""
    stop: Stop = Stop.DONE
    finish_reason: str = ""
    positions: tuple[Position, ...] = ()
    tokens: Tokens | None = None
    model: str = ""
    software: str = ""  # the Server header
    fault: Fault | None = None  # set when there is no reply, though tokens may have been billed

    @property
    def ran_out_while_thinking(self) -> bool:
        hidden = self.tokens is not None and self.tokens.reasoning > 0
        thought = hidden or bool(self.reasoning) or self.text.lstrip().startswith("<think>")
        return self.stop is Stop.LENGTH and thought


def read_completion(body: str, headers: Mapping[str, str]) -> Completion:
    """Read the body of a 200, which may still be an error or not a completion at all."""
    try:
        parsed = json.loads(body)
        if parsed.get("error"):
            tokens = _tokens(parsed.get("usage") or {})
            return Completion(tokens=tokens, fault=read_fault(200, body, headers))
        return _completion(parsed, headers)
    except (ValueError, TypeError, AttributeError, LookupError, OverflowError):
        message = f"the server's reply is not a chat completion: {body[:100]}"
        return Completion(fault=Fault(Kind.TRANSIENT, message))


def _completion(parsed: dict[str, Any], headers: Mapping[str, str]) -> Completion:
    tokens = _tokens(parsed.get("usage") or {})
    if not parsed.get("choices"):
        return Completion(tokens=tokens, fault=Fault(Kind.EMPTY, "the server sent no choices"))
    choice = parsed["choices"][0]
    if choice.get("error"):
        return Completion(tokens=tokens, fault=read_fault(200, json.dumps(choice), headers))
    reason = _text(choice.get("finish_reason"))
    if reason in _BROKEN_OFF:
        fault = Fault(Kind.TRANSIENT, f"the server broke off its reply ({reason})")
        return Completion(tokens=tokens, fault=fault)
    message = choice.get("message") or {}
    refusal = _text(message.get("refusal"))
    stop = Stop.FILTERED if refusal else _STOPS.get(reason.partition(":")[0].lower(), Stop.DONE)
    if not message and stop is Stop.DONE:
        return Completion(tokens=tokens, fault=Fault(Kind.EMPTY, "the server sent no message"))
    content = message.get("content")
    reasoning = message.get("reasoning_content") or message.get("reasoning")
    return Completion(
        text=refusal or _text(content),
        reasoning=_text(reasoning) or _text(content, part="thinking"),
        stop=stop,
        finish_reason=reason,
        positions=_positions((choice.get("logprobs") or {}).get("content") or ()),
        tokens=tokens,
        model=_text(parsed.get("model")),
        software=headers.get("server", ""),
    )


def _text(content: object, part: str = "text") -> str:
    """A string, or the parts of one kind in a list of parts."""
    if isinstance(content, list):
        return "".join(_text(item.get(part)) for item in content)
    if isinstance(content, str) and part == "text":
        # JSON allows half a surrogate pair, which no file can hold.
        return content.encode(errors="replace").decode()
    return ""


def _tokens(usage: Mapping[str, Any]) -> Tokens | None:
    prompt = int(usage.get("prompt_tokens") or 0)
    if not prompt:
        return None
    completion = int(usage.get("completion_tokens") or 0)
    reasoning = int((usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0)
    # Some providers bill reasoning but count it only in the total.
    uncounted = max(int(usage.get("total_tokens") or 0) - prompt - completion, 0)
    reasoning = reasoning or uncounted
    return Tokens(prompt, max(completion + uncounted, reasoning), reasoning)


def _positions(content: Any) -> tuple[Position, ...]:
    positions = []
    for entry in content:
        listed = entry.get("top_logprobs")
        if not listed:
            break
        if all(candidate["token"] != entry["token"] for candidate in listed):
            listed = [*listed, entry]
        candidates = tuple((str(item["token"]), _probability(item["logprob"])) for item in listed)
        positions.append(Position(str(entry["token"]), candidates))
    return tuple(positions)


def _probability(logprob: float | None) -> float:
    # JSON has no minus infinity, so a token that cannot occur comes as null or -9999.
    return 0.0 if logprob is None or math.isnan(logprob) else math.exp(min(logprob, 0.0))
