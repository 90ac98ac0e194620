"""Runs the user's script as `python job.py` would."""

from __future__ import annotations

import base64
import importlib.util
import linecache
import os
import sys
import threading
import time
from types import ModuleType
from typing import NoReturn

from pyflink._pgweir import channel, ending, places, refusal


def launch(path: str, encoded_source: str) -> NoReturn:
    channel.detach_standard_streams()
    threading.Thread(target=_die_with_pgweir, args=(os.getppid(),), daemon=True).start()
    ending.intercept_waits()
    ending.prepare_to_stop()
    sys.argv = [path]
    try:
        _run(path, base64.b64decode(encoded_source))
    except SystemExit as stop:
        if stop.code not in (None, 0):
            refusal.refuse(f"the script exited with {stop.code!r}", places.raised_at(stop))
    except BaseException as error:
        refusal.refuse(places.describe(error), places.raised_at(error))
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()
    ending.finish()


def _run(path: str, source: bytes) -> None:
    # The script's folder comes first on the path from here on, and may have modules named like those of Python.
    import pyflink.table  # noqa: F401

    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    text = importlib.util.decode_source(source)
    linecache.cache[path] = (len(text), None, [line + "\n" for line in text.split("\n")], path)
    script = ModuleType("__main__")
    script.__file__ = path
    sys.modules["__main__"] = script
    exec(compile(source, path, "exec", dont_inherit=True), script.__dict__)


def _die_with_pgweir(parent: int) -> None:
    """Ends a script or a function that hangs, once pgweir has been killed."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
