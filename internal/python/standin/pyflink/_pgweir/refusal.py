"""Refusals. One ends the process instead of raising, so that no `except` can swallow it."""

from __future__ import annotations

import functools
import inspect
import os
import sys
from collections.abc import Callable
from typing import NoReturn

from pyflink._pgweir import channel, places

# Once the job has been handed over, a refusal can only come from a function's call, and fails just its row.
handed_over = False


def leave() -> NoReturn:
    """Ends the process without running the script's `finally` blocks or waiting for its threads."""
    try:
        sys.stderr.flush()
    finally:
        os._exit(0)


def refuse(message: str, place: places.Place | None = None) -> NoReturn:
    if handed_over:
        raise RuntimeError(message)
    file, line = place or places.here()
    channel.send(channel.encode({"failure": {"text": message, "file": file, "line": line}}))
    leave()


def _refusing_errors(method: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(method)
    def guarded(*args: object, **kwargs: object) -> object:
        try:
            return method(*args, **kwargs)
        except Exception as error:
            refuse(f"{method.__qualname__} can't take these arguments: {places.describe(error)}")

    return guarded


class Api:
    """The base of PyFlink's classes. A method that is missing, or fails on its arguments, refuses the script."""

    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            if inspect.isfunction(member) and not name.startswith("_"):
                setattr(cls, name, _refusing_errors(member))

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        refuse(f"{type(self).__name__}.{name} is not supported; docs/python.md lists what is")
