"""Short ways to put a request to a backend."""

from concurrent.futures import ThreadPoolExecutor

from mirrorpoll.backends import Message, Request

CHAT = (Message("system", "You are 40."), Message("user", "Tea?\n1. Yes\n2. No"))


def ask(backend, messages=CHAT, **settings):
    [(index, reply)] = backend.respond([Request(tuple(messages), **settings)])
    assert index == 0
    return reply


def ask_many(backend, count, **settings):
    """One reply for each seed below `count`, with as many calls in flight as a run has."""
    with ThreadPoolExecutor(backend.info.concurrency) as pool:
        return list(pool.map(lambda seed: ask(backend, seed=seed, **settings), range(count)))
