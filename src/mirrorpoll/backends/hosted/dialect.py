"""How to word a request for one server, learned from what it rejects and returns."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from mirrorpoll.backends.hosted.completion import Completion
from mirrorpoll.backends.hosted.faults import Fault, Kind
from mirrorpoll.backends.hosted.settings import HostedSettings
from mirrorpoll.backends.protocol import Request, without_system_role
from mirrorpoll.backends.spec import ModelSpec
from mirrorpoll.survey import InputError

REASONING_ALLOWANCE = 4096  # tokens
_LIMITS = ("max_tokens", "max_completion_tokens")
_PREFILL = {"continue_final_message": True, "add_generation_prompt": False}
# llama.cpp's defaults, 40 and 0.05, would never let a rare answer be drawn.
_PLAIN_SAMPLING = {"top_k": 0, "min_p": 0.0}
_RESERVED = ("model", "messages", "temperature", "top_p", "seed", "n", "stream", "logprobs")
_UNSUPPORTED = re.compile(
    r"unsupported|not support|n't support|unknown|unrecognized|unexpected|not (permitted|allowed)"
    r"|extra_forbidden|deprecated|cannot both|only (the default|1)",
    re.IGNORECASE,
)
_NO_SYSTEM_ROLE = re.compile(
    r"system (role|message)s? (is |are )?not supported|does not support 'system'"
    r"|developer instruction is not enabled|roles must alternate",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Dialect:
    """The fields that one server accepts, as far as its replies have shown."""

    model: str
    extra_body: Mapping[str, Any]
    limit_name: str = "max_tokens"
    rejected: frozenset[str] = frozenset()
    system_role: bool = True
    top_logprobs: int = 20  # the most that OpenAI and vLLM allow
    reasoning_allowance: int = 0
    llama_cpp: bool = False

    @classmethod
    def first_guess(cls, spec: ModelSpec[HostedSettings], *, is_openai: bool) -> "Dialect":
        # Many servers silently ignore `max_completion_tokens`, and would write without limit.
        return cls(spec.name, dict(spec.settings.extra_body), _LIMITS[is_openai])

    @property
    def prefills(self) -> bool:
        """Whether the server continues an assistant turn that the request has begun."""
        return bool(self.extra_body.get("continue_final_message", self.llama_cpp))

    @property
    def _limit_is_fixed(self) -> bool:
        return any(name in self.extra_body for name in _LIMITS)

    def body(self, request: Request) -> dict[str, Any]:
        messages = request.messages if self.system_role else without_system_role(request.messages)
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [{"role": role, "content": content} for role, content in messages],
            "temperature": request.temperature,
            "top_p": request.top_p,
            "seed": request.seed,
        }
        if not self._limit_is_fixed:
            body[self.limit_name] = request.max_tokens + self.reasoning_allowance
        if self.llama_cpp:
            body |= _PLAIN_SAMPLING
        body = {name: value for name, value in body.items() if name not in self.rejected}
        body |= {name: value for name, value in self.extra_body.items() if name not in _PREFILL}
        if not request.continuations:
            body.pop("top_logprobs", None)
            return body
        body = {"logprobs": True, "top_logprobs": self.top_logprobs} | body
        if request.cue and self.prefills:
            body["messages"].append({"role": "assistant", "content": request.cue})
            body |= _PREFILL
        return body

    def after(self, request: Request, completion: Completion) -> "Dialect":
        """This dialect, or a better one in which the request should be sent again."""
        fault = completion.fault
        if fault is not None and fault.kind is Kind.REJECTED:
            return self._after_rejection(request, fault)
        if completion.software == "llama.cpp" and not self.llama_cpp:
            return replace(self, llama_cpp=True)
        starved = fault.kind is Kind.OUT_OF_TOKENS if fault else completion.ran_out_while_thinking
        if starved and not request.continuations and not self._limit_is_fixed:
            return replace(self, reasoning_allowance=REASONING_ALLOWANCE)
        return self

    def _after_rejection(self, request: Request, fault: Fault) -> "Dialect":
        if _NO_SYSTEM_ROLE.search(fault.message):
            return replace(self, system_role=False)
        if request.continuations and blames(fault, "top_logprobs"):
            return replace(self, top_logprobs=5)
        # A value out of range is the user's to correct, so only what is unsupported is dropped.
        if not _UNSUPPORTED.search(fault.message):
            return self
        # Some models take temperature or top_p but not both, so top_p is dropped first.
        for name in (self.limit_name, "top_p", "temperature", "seed"):
            if name in self.rejected or name in self.extra_body or not blames(fault, name):
                continue
            limit_name = _LIMITS[name == _LIMITS[0]] if name in _LIMITS else self.limit_name
            return replace(self, rejected=self.rejected | {name}, limit_name=limit_name)
        return self

    def used(self, request: Request) -> dict[str, Any]:
        """Where the call differed from the request. None is a setting that was not sent."""
        used: dict[str, Any] = dict.fromkeys(sorted(self.rejected - set(_LIMITS)))
        if self._limit_is_fixed:
            used["max_tokens"] = next(self.extra_body[n] for n in _LIMITS if n in self.extra_body)
        elif self.rejected >= set(_LIMITS):
            used["max_tokens"] = None
        elif self.rejected & set(_LIMITS):
            used["max_tokens_sent_as"] = self.limit_name
        if self.reasoning_allowance:
            used["reasoning_allowance"] = self.reasoning_allowance
        if not self.system_role:
            used["system_role"] = False
        if self.llama_cpp:
            used |= {name: self.extra_body.get(name, off) for name, off in _PLAIN_SAMPLING.items()}
        if request.continuations:
            used["top_logprobs"] = self.extra_body.get("top_logprobs", self.top_logprobs)
            used["cue_sent"] = bool(request.cue) and self.prefills
        return used

    def warnings(self, request: Request) -> Iterator[str]:
        for name, value in (("temperature", request.temperature), ("top_p", request.top_p)):
            if name in self.rejected and value != 1:
                yield (
                    f"{self.model} does not accept {name} {value:g}, so its answers were sampled "
                    f"at its own default {name}."
                )
        if "seed" in self.rejected:
            yield f"{self.model} does not accept a seed, so a new run gives other answers."
        if self.reasoning_allowance:
            yield (
                f"{self.model} thinks before it answers, so each call was allowed "
                f"{self.reasoning_allowance} tokens beyond `max_tokens`."
            )


def blames(fault: Fault, name: str) -> bool:
    """Whether a server's error is about this field of the request."""
    if fault.parameter:
        return fault.parameter == name
    return re.search(rf"\b{re.escape(name)}\b", fault.message, re.IGNORECASE) is not None


def check_extra_body(spec: ModelSpec[HostedSettings]) -> None:
    for name in _RESERVED:
        if name in spec.settings.extra_body:
            own_key = name in ("model", "temperature", "top_p", "seed")
            raise InputError(
                f"The `extra_body` of {spec.model} sets `{name}`, which mirrorpoll sets for each "
                f"call. {'Move it to the top level of the study' if own_key else 'Remove it'}."
            )
