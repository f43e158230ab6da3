"""Holding Ctrl-C and SIGTERM back until work reaches a safe place."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def deferred_interrupts(on_signal: Callable[[], object] = lambda: None) -> Iterator[list[int]]:
    """Note a signal in the list given, and deliver it as the block ends. A second comes at once."""
    heard: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    in_main_thread = threading.current_thread() is threading.main_thread()
    handlers = {number: signal.getsignal(number) for number in numbers if in_main_thread}
    handlers = {
        number: old for number, old in handlers.items() if old not in (None, signal.SIG_IGN)
    }

    def deliver() -> None:
        while handlers:
            signal.signal(*handlers.popitem())
        if heard:
            signal.raise_signal(heard.pop())

    def hear(number: int, _: object) -> None:
        if heard:
            deliver()
        else:
            heard.append(number)
            on_signal()

    for number in handlers:
        signal.signal(number, hear)
    try:
        yield heard
    finally:
        deliver()
