"""Turning a request into calls to a server, and their outcomes into a reply."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mirrorpoll.backends.hosted.caller import Caller
from mirrorpoll.backends.hosted.completion import Completion, Tokens
from mirrorpoll.backends.hosted.dialect import Dialect, blames
from mirrorpoll.backends.hosted.endpoint import find_endpoint
from mirrorpoll.backends.hosted.faults import Fault, Kind
from mirrorpoll.backends.hosted.label_tally import LabelTally
from mirrorpoll.backends.hosted.pacing import Pacer
from mirrorpoll.backends.hosted.settings import HostedSettings
from mirrorpoll.backends.hosted.truncation import TruncationWatch
from mirrorpoll.backends.protocol import BackendInfo, Reply, Request, Stop
from mirrorpoll.backends.spec import ModelSpec
from mirrorpoll.survey import InputError

DEFAULT_CONCURRENCY = 8
_SPARE_FOLLOW_UPS = 4  # calls allowed beyond one for each prefix of a label
_UNLISTED_WORTH_A_WARNING = 0.05  # of the labels' probability
_STOPS = {
    Kind.CONTEXT_FULL: Stop.CONTEXT_FULL,
    Kind.FILTERED: Stop.FILTERED,
    Kind.OUT_OF_TOKENS: Stop.LENGTH,
}


@dataclass
class _Usage:
    """What the calls made for one request add up to."""

    started: float = field(default_factory=time.monotonic)
    tokens: Tokens = field(default_factory=Tokens)
    limit: int = 0  # the last call's `max_tokens`
    used: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class HostedBackend:
    """Answers one request a call, from up to `info.concurrency` threads. Opening calls nothing."""

    def __init__(self, spec: ModelSpec[HostedSettings]) -> None:
        endpoint = find_endpoint(spec, os.environ)
        concurrency = spec.settings.concurrency or DEFAULT_CONCURRENCY
        exposed = f"The key travels to {endpoint.url} unencrypted. Use https if the server has it."
        self.info = BackendInfo(
            model=spec.model,
            gives_probabilities=True,
            concurrency=concurrency,
            details={"base_url": endpoint.url},
            notes=(exposed,) if endpoint.exposes_key else (),
        )
        self._server = f"The server at {endpoint.url}"
        self._dialect = Dialect.first_guess(spec, is_openai=endpoint.is_openai)
        self._learning = threading.Lock()
        self._gave_probabilities = False
        self._watch = TruncationWatch()
        self._pacer = Pacer(spec.settings.requests_per_minute)
        self._caller = Caller(endpoint, spec.model, self._pacer, concurrency)

    def respond(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        for index, request in enumerate(requests):
            usage = _Usage()
            answer = self._label_probabilities if request.continuations else self._write
            reply = answer(request, usage)
            yield (
                index,
                replace(
                    reply,
                    prompt_tokens=usage.tokens.prompt,
                    completion_tokens=usage.tokens.completion,
                    reasoning_tokens=usage.tokens.reasoning,
                    used=usage.used or None,
                    warning=" ".join(dict.fromkeys(usage.warnings)),
                ),
            )

    def share_rate_limit(self, processes: int) -> None:
        """Keep to this process's part of `requests_per_minute`."""
        self._pacer.sharers = processes

    def close(self) -> None:
        self._caller.close()

    def _write(self, request: Request, usage: _Usage) -> Reply:
        completion = self._complete(request, usage)
        if completion.fault:
            return self._no_reply(completion.fault, usage)
        if self._filled_context(request, completion, usage.limit):
            return Reply(stop=Stop.CONTEXT_FULL, detail="the context filled during the reply")
        return Reply(
            text=completion.text,
            stop=completion.stop,
            reasoning=completion.reasoning,
            detail=completion.finish_reason,
        )

    def _filled_context(self, request: Request, completion: Completion, limit: int) -> bool:
        """llama.cpp takes a prompt that leaves no room, and ends the reply early as `length`."""
        if not self._dialect.llama_cpp or completion.stop is not Stop.LENGTH:
            return False
        can_be_trimmed = any(message.role == "assistant" for message in request.messages)
        return can_be_trimmed and (completion.tokens or Tokens()).completion < limit

    def _label_probabilities(self, request: Request, usage: _Usage) -> Reply:
        if request.temperature != 1 or request.top_p != 1:
            raise InputError(
                f"{self.info.model} lists only its likeliest tokens, so it gives probabilities "
                "only at temperature 1 and top_p 1."
            )
        # Tokenizers join a space to the letter or sign after it, but not to a digit.
        numbers = all(label.strip()[:1].isdigit() for label in request.continuations)
        cue = request.cue if numbers else request.cue.rstrip(" ")
        tally = LabelTally(request.continuations, cue)
        begun, weight = "", 1.0
        for _ in range(1 + len(tally.beginnings) + _SPARE_FOLLOW_UPS):
            # A model that cannot be given the cue needs room to write it.
            room = 3 if self._dialect.prefills else 8
            completion = self._complete(replace(request, cue=cue + begun, max_tokens=room), usage)
            if completion.fault or completion.stop is Stop.FILTERED or not completion.positions:
                return self._no_probabilities(completion, usage)
            self._gave_probabilities = True
            tally.undecided.pop(begun, None)
            finished = completion.stop is Stop.DONE
            tally.add(completion.positions, finished=finished, begun=begun, weight=weight)
            if not self._dialect.prefills or (undecided := tally.worth_asking_about()) is None:
                break
            begun, weight = undecided, tally.undecided[undecided]
        if tally.unlisted > _UNLISTED_WORTH_A_WARNING * tally.found:
            usage.warnings.append(
                f"For some questions, {self.info.model} left over {_UNLISTED_WORTH_A_WARNING:.0%} "
                "of the labels' probability outside the tokens that its server lists, and the "
                "shares omit it. Use `decoding: sample`, or `labels: letters` for ten options "
                "or more."
            )
        return Reply(
            probabilities=tuple(tally.probabilities),
            label_probability=tally.found,
            unlisted_probability=tally.unlisted,
            detail=completion.finish_reason,
        )

    def _no_probabilities(self, completion: Completion, usage: _Usage) -> Reply:
        if completion.stop is Stop.FILTERED:
            return Reply(completion.text, Stop.FILTERED, detail=completion.finish_reason)
        if completion.fault is None and not self._gave_probabilities:
            self._caller.stop_run(
                f"{self._server} gave no log-probabilities for {self.info.model}, which "
                "`decoding: probabilities` needs. Use `decoding: sample`.",
                bad_input=True,
            )
        fault = completion.fault or Fault(Kind.EMPTY, "the server sent no log-probabilities")
        return self._no_reply(fault, usage)

    def _no_reply(self, fault: Fault, usage: _Usage) -> Reply:
        stop = _STOPS.get(fault.kind, Stop.FAILED)
        if stop is Stop.FAILED:
            self._caller.count_failure(fault, usage.started)
        return Reply(stop=stop, detail=str(fault))

    def _complete(self, request: Request, usage: _Usage) -> Completion:
        """Call the server, and again whenever its reply shows that the request needs rewording."""
        while True:
            dialect = self._dialect
            body = dialect.body(request)
            usage.limit = body.get("max_tokens") or 0
            completion, wasted = self._caller.call(body)
            usage.tokens = usage.tokens.plus(wasted).plus(completion.tokens or Tokens())
            better = dialect.after(request, completion)
            if better == dialect:
                break
            with self._learning:
                if self._dialect is dialect:  # else another thread has already updated it
                    self._dialect = better
        if completion.fault is None:
            self._record(request, dialect, completion, usage)
        elif completion.fault.kind is Kind.REJECTED:
            self._stop_if_setting_is_refused(completion.fault, body)
        return completion

    def _record(
        self, request: Request, dialect: Dialect, completion: Completion, usage: _Usage
    ) -> None:
        usage.used |= dialect.used(request)
        if completion.model:
            usage.used["served_model"] = completion.model
        usage.warnings += dialect.warnings(request)
        if completion.tokens is None:
            # With no count at all, `max_cost` would never stop the run.
            read = sum(len(message.content) for message in request.messages)
            written = len(completion.text) + len(completion.reasoning)
            usage.tokens = usage.tokens.plus(Tokens(read // 4 + 1, written // 4 + 1))
            usage.warnings.append(
                f"{self._server} reports no token counts, so tokens and cost are estimated at "
                "four characters a token."
            )
        elif self._watch.was_cut(request, completion.tokens.prompt):
            usage.warnings.append(
                f"{self._server} seems to truncate long prompts silently: its count of prompt "
                f"tokens stopped growing with them, so {self.info.model} may have lost the persona "
                "or earlier answers. Give the server a longer context and start a new run."
            )

    def _stop_if_setting_is_refused(self, fault: Fault, body: dict[str, Any]) -> None:
        """A refused setting ends the run, since every request would carry it."""
        if "logprobs" in body and (blames(fault, "logprobs") or blames(fault, "top_logprobs")):
            self._caller.stop_run(
                f"{self._server} refuses log-probabilities for {self.info.model} ({fault}), which "
                "`decoding: probabilities` needs. Use `decoding: sample`.",
                bad_input=True,
            )
        for name in body:
            if name not in ("model", "messages") and blames(fault, name):
                self._caller.stop_run(
                    f"{self._server} refuses the setting `{name}` of {self.info.model} ({fault}). "
                    "Correct it in the study."
                )
