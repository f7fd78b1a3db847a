"""The inside of a sandbox, and the messages that pass through its pipes."""

import ctypes
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Iterator
from enum import Enum, auto
from queue import SimpleQueue
from threading import Thread
from typing import IO, Any

import cloudpickle

_LENGTH_BYTES = 8
_PR_SET_PDEATHSIG = 1


class Reply(Enum):
    STARTED = auto()
    ITEM = auto()
    FINISHED = auto()
    RAISED = auto()


def write_message(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES))
    pipe.write(message)
    pipe.flush()


def read_messages(pipe: IO[bytes]) -> Iterator[bytes]:
    """Yield whole messages until the other end closes."""
    while header := pipe.read(_LENGTH_BYTES):
        length = int.from_bytes(header)
        message = pipe.read(length)
        if len(message) == length:
            yield message


def serve() -> None:
    """Answer the parent's requests for as long as it lives."""
    if sys.platform == "linux":  # Ends even compiled code that never lets `_listen` run.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a function prints must not get among the replies.
    requests: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_listen, args=(requests,), daemon=True).start()

    def send(reply: Reply, value: Any = None) -> None:
        write_message(replies, cloudpickle.dumps((reply, value)))

    while True:
        try:
            function, args = pickle.loads(requests.get())
            send(Reply.STARTED)
            for item in function(*args):
                send(Reply.ITEM, item)
            send(Reply.FINISHED)
        except Exception as error:
            error.add_note(f"In the subprocess:\n{traceback.format_exc()}")
            send(Reply.RAISED, error)


def _listen(requests: SimpleQueue[bytes]) -> None:
    for message in read_messages(sys.stdin.buffer):
        requests.put(message)
    os._exit(0)
