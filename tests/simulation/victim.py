"""A run in a process of its own, for tests that end it badly.

    python -m tests.simulation.victim FOLDER [BYTES]

It prints a line for each call. BYTES limits the size of its files, as a full disk would.
"""

import resource
import signal
import sys
import time

from mirrorpoll.backends import Reply, Stop
from mirrorpoll.survey import MirrorpollError
from tests.simulation.scripted import Scripted, hashed, people, simulate, survey

SURVEY = survey(12, q3={"ordered": False}, q5={"ask_if": {"q1": ("1", "2")}})
KEYS = {"humans": people(SURVEY), "personas": "sample", "respondents": 30, "memory": "conversation"}
CONCURRENCY = 3


def answer(request):
    if len(request.messages) > 14:
        return Reply(stop=Stop.CONTEXT_FULL)
    return "Bananas" if request.seed % 5 == 0 else hashed(request)


def slowly(request):
    time.sleep(0.01)
    sys.stdout.write("call\n")
    sys.stdout.flush()
    return answer(request)


if __name__ == "__main__":
    # A process started in the background inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if len(sys.argv) > 2:
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]), int(sys.argv[2])))
    try:
        simulate(SURVEY, Scripted(slowly, concurrency=CONCURRENCY), out=sys.argv[1], **KEYS)
    except MirrorpollError as error:
        sys.exit(f"{type(error).__name__}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
