"""From a request to an engine's tasks, and from the finished tasks to the reply."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from mirrorpoll.backends.local.chat import ChatFormat
from mirrorpoll.backends.local.labels import ENDING_LENGTH, Spellings, TokenPath, spell
from mirrorpoll.backends.local.tasks import ScoringTask, Task, WritingTask
from mirrorpoll.backends.protocol import Reply, Request, Stop


@dataclass(eq=False)
class Job:
    tasks: Sequence[Task]
    reply: Callable[[], Reply]  # once every task is finished


class JobMaker:
    def __init__(self, chat: ChatFormat, end_tokens: Collection[int], context: int | None) -> None:
        self._chat = chat
        self._end_tokens = end_tokens
        self._context = context
        self._spell = lru_cache(maxsize=1024)(partial(spell, chat))

    def job(self, request: Request) -> Job:
        text = self._chat.render(request.messages, request.cue)
        job = (self._scoring if request.continuations else self._writing)(request, text)
        needed = max(len(task.tokens) + task.max_tokens for task in job.tasks)
        if self._context is not None and needed > self._context:
            detail = f"This needs {needed} tokens, and the model's context holds {self._context}."
            return Job((), partial(Reply, stop=Stop.CONTEXT_FULL, detail=detail))
        return job

    def _scoring(self, request: Request, text: str) -> Job:
        spellings = self._spell(text[-ENDING_LENGTH:], request.continuations)
        prompt = self._chat.encode(text.rstrip(" ") if spellings.takes_space else text)
        scorings = {
            start: ScoringTask(
                tokens=prompt + start,
                candidates=candidates,
                temperature=request.temperature,
                top_p=request.top_p,
                keep=request.continues and not start,
            )
            for start, candidates in spellings.forks.items()
        }
        return Job(list(scorings.values()), partial(_probabilities, spellings, scorings))

    def _writing(self, request: Request, text: str) -> Job:
        writing = WritingTask(
            tokens=self._chat.encode(text.rstrip(" ")),  # a word's token holds the space before it
            temperature=request.temperature,
            top_p=request.top_p,
            keep=request.continues,
            max_tokens=request.max_tokens,
            rng=np.random.default_rng(request.seed),
            ends_turn=self._ends_turn,
        )
        return Job([writing], partial(self._text, writing))

    def _ends_turn(self, written: Sequence[int]) -> bool:
        if written[-1] in self._end_tokens:
            return True
        mark = self._chat.turn_end
        return bool(mark) and mark in self._chat.decode(written[-len(mark) :])

    def _text(self, task: WritingTask) -> Reply:
        written = task.written
        text = self._chat.decode(written[:-1] if written[-1] in self._end_tokens else written)
        if self._chat.turn_end:
            text = text.partition(self._chat.turn_end)[0].strip()
        return Reply(
            text=text,
            stop=Stop.DONE if self._ends_turn(written) else Stop.LENGTH,
            prompt_tokens=len(task.tokens),
            completion_tokens=len(written),
        )


def _probabilities(spellings: Spellings, scorings: dict[TokenPath, ScoringTask]) -> Reply:
    raw: dict[TokenPath, float] = {}
    shaped: dict[TokenPath, float] = {}
    for start, scoring in scorings.items():
        paths = [(*start, token) for token in scoring.candidates]
        raw.update(zip(paths, scoring.raw, strict=True))
        shaped.update(zip(paths, scoring.shaped, strict=True))
    return Reply(
        probabilities=spellings.probabilities(shaped),
        label_probability=min(1.0, sum(spellings.probabilities(raw))),
        prompt_tokens=len(scorings[()].tokens),
    )
