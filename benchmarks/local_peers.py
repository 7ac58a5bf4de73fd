"""The other ways to survey a local model, for local.py to time.

Each takes the requests that mirrorpoll sent, and returns the number of answers it wrote.
A conversation is the list of its requests, so every peer reads exactly the same history.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from multiprocessing import get_context
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from transformers.utils import logging

from mirrorpoll.backends import Message, Request, model_spec, open_backend

sys.path.append(str(Path(__file__).parents[1] / "tests" / "backends" / "hosted"))
from llama_server import llama_server

SLOT_TOKENS = 2048


class Generate:
    def __init__(self, name, dtype):
        self.tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype)

    def one_at_a_time(self, conversations, new_tokens):
        """One call for each answer, keeping the cache within a conversation."""
        for conversation in conversations:
            cache = DynamicCache()
            for request in conversation:
                tokens = torch.tensor([self._tokens(request)])
                self._generate(tokens, torch.ones_like(tokens), cache, new_tokens)
                if new_tokens > 1:
                    cache.crop(1 - new_tokens)  # the next turn holds the recorded answer instead
        return sum(map(len, conversations))

    def padded(self, conversations, new_tokens):
        """All the conversations as one batch, turn by turn, keeping the batch's cache."""
        cache = DynamicCache()
        tokens = mask = torch.empty(len(conversations), 0, dtype=torch.long)
        for turn in zip(*conversations, strict=True):
            seen = mask.sum(1).tolist()
            unseen = [self._tokens(request)[n:] for request, n in zip(turn, seen, strict=True)]
            batch = self.tokenizer.pad({"input_ids": unseen}, return_tensors="pt")
            tokens = torch.cat([tokens, batch.input_ids], 1)
            mask = torch.cat([mask, batch.attention_mask], 1)
            self._generate(tokens, mask, cache, new_tokens)
        return sum(map(len, conversations))

    def weights_per_token(self):
        """The weights that cost every token two operations. Few tokens pass the last MLP."""
        base = self.model.base_model
        layers = set(base.modules()) - set(base.layers[-1].mlp.modules())
        return sum(layer.weight.numel() for layer in layers if isinstance(layer, torch.nn.Linear))

    def _tokens(self, request):
        turns = [message._asdict() for message in request.messages]
        text = self.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
        return self.tokenizer.encode(text + request.cue, add_special_tokens=False)

    def _generate(self, tokens, mask, cache, new_tokens):
        written = self.model.generate(
            tokens,
            attention_mask=mask,
            cache=cache,
            do_sample=True,
            min_new_tokens=new_tokens,
            max_new_tokens=new_tokens,
        )
        self.tokenizer.batch_decode(written[:, tokens.shape[1] :])


def rate(work):
    start = time.perf_counter()
    return work() / (time.perf_counter() - start)


@lru_cache
def _warm_generate(name, dtype):
    logging.disable_progress_bar()
    generate = Generate(name, dtype)
    generate.one_at_a_time([[Request((Message("user", "Hello"),))]], 2)
    return generate


def _rate_of(name, dtype, method, *arguments):
    return rate(partial(method, _warm_generate(name, dtype), *arguments))


@contextmanager
def generate_apart(name, dtype):
    """Gives the answers a second of a method of `Generate`, run in a process of its own.

    In a process that has run the backend, `generate` can be slower. Enter this first, so that the
    process inherits none of the backend's settings.
    """
    with ProcessPoolExecutor(1, get_context("spawn")) as process:

        def rate_of(*call):
            return process.submit(_rate_of, name, dtype, *call).result()

        rate_of(Generate.one_at_a_time, [], 1)  # loads the model
        yield rate_of


@contextmanager
def served(gguf, slots, threads):
    """The `openai:` backend on a llama-server of its own, loaded and warm."""
    arguments = ("-np", slots, "-c", slots * SLOT_TOKENS, "-t", threads)
    with llama_server(*arguments, model=gguf) as url:
        body = {"ignore_eos": True}
        spec = model_spec("openai:local", base_url=url, concurrency=slots, extra_body=body)
        with closing(open_backend(spec)) as backend:
            ask_server(backend, [[Request((Message("user", "Hello"),), cue="Answer: ")]], 1)
            yield backend


def ask_server(backend, series, new_tokens):
    """Each series of requests in order on one connection, so that it finds its slot's cache."""

    def ask(requests):
        for request in requests:
            writing = replace(request, continuations=(), max_tokens=new_tokens)
            ((_, reply),) = backend.respond([writing])
            if reply.completion_tokens < new_tokens:
                raise RuntimeError(f"llama-server did not write {new_tokens} tokens: {reply}")
        return len(requests)

    with ThreadPoolExecutor(backend.info.concurrency) as pool:
        return sum(pool.map(ask, series))
