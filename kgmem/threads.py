"""Threads for work that only gets done sooner with them."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class Threads(ThreadPoolExecutor):
    """Python's pools refuse work once the main thread has ended, and a last `add` often comes after that.

    This one then does the work in the caller's thread. It must be safe to repeat: if only a thread's start
    was refused, the pool still has it.
    """

    def submit(self, work: Callable[P, T], /, *arguments: P.args, **keywords: P.kwargs) -> Future[T]:
        try:
            return super().submit(work, *arguments, **keywords)
        except RuntimeError:
            done: Future[T] = Future()
            done.set_result(work(*arguments, **keywords))
            return done
