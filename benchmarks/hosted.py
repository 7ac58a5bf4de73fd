"""Times `simulate` against a loopback server that takes 200 ms a call, at concurrency 64.

    python benchmarks/hosted.py

The ideal rate is concurrency / latency. The time is wall time from the call of `simulate` to its
return, so it includes loading the SDK, wording, reading replies and writing the run folder.
The server is a process of its own.
"""

import argparse
import asyncio
import json
import multiprocessing
import re
import socket
import sys
import tempfile
import time
from pathlib import Path

from mirrorpoll import read_questionnaire, simulate

TARGET = 0.85
QUESTIONS = 40


async def answer_calls(reader, writer, latency, calls):
    while True:
        try:
            head = await reader.readuntil(b"\r\n\r\n")
        except (asyncio.IncompleteReadError, ConnectionError):
            return writer.close()
        length = int(re.search(rb"(?i)content-length: (\d+)", head)[1])
        answer = json.loads(await reader.readexactly(length))["seed"] % 3 + 1
        calls.value += 1
        await asyncio.sleep(latency)
        choice = {"message": {"role": "assistant", "content": str(answer)}, "finish_reason": "stop"}
        usage = {"prompt_tokens": length // 4, "completion_tokens": 1}
        body = json.dumps({"choices": [choice], "usage": usage}).encode()
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))


def serve(listener, latency, calls):
    async def forever():
        server = await asyncio.start_server(
            lambda *streams: answer_calls(*streams, latency, calls), sock=listener, backlog=1024
        )
        await server.serve_forever()

    asyncio.run(forever())


def questionnaire(folder):
    questions = [
        {
            "id": f"q{number}",
            "text": f"Is the country spending too little or too much on programme {number}?",
            "options": ["Too little", "About right", "Too much"],
        }
        for number in range(QUESTIONS)
    ]
    path = folder / "questionnaire.yaml"
    path.write_text(json.dumps({"name": "Spending", "questions": questions}))
    return read_questionnaire(path)


def measure(url, calls, memory, args):
    """The share of the ideal rate."""
    with tempfile.TemporaryDirectory() as folder:
        survey = questionnaire(Path(folder))
        calls.value = 0
        start, processor = time.perf_counter(), time.process_time()
        simulate(
            survey,
            "openai:benchmark",
            base_url=url,
            concurrency=args.concurrency,
            respondents=args.respondents,
            memory=memory,
            out=Path(folder) / "run",
        )
        seconds, processor = time.perf_counter() - start, time.process_time() - processor
    answers = args.respondents * QUESTIONS
    if calls.value != answers:
        sys.exit(f"The server saw {calls.value} calls for {answers} answers.")
    share = answers / seconds / (args.concurrency / args.latency)
    print(
        f"memory: {memory:<12} {answers} calls in {seconds:.1f} s, {answers / seconds:.0f} a "
        f"second, {share:.0%} of ideal, {1000 * processor / answers:.1f} ms of processor a call"
    )
    return share


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--respondents", type=int, default=200)
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--latency", type=float, default=0.2, help="seconds")
    args = parser.parse_args()
    calls = multiprocessing.RawValue("q")
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        server = multiprocessing.Process(target=serve, args=(listener, args.latency, calls))
        server.start()
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
            shares = [measure(url, calls, memory, args) for memory in ("none", "conversation")]
        finally:
            server.terminate()
    met = min(shares) >= TARGET
    print(f"Target, {TARGET:.0%} of the ideal rate: {'met' if met else 'missed'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
