"""The link to pgweir: one JSON message a line, on what were standard input and output."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

_incoming = os.fdopen(os.dup(0), "rb")
_outgoing = os.fdopen(os.dup(1), "wb")


def detach_standard_streams() -> None:
    """Keeps the script off the link: it reads nothing, and what it prints goes to standard error."""
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr


def encode(message: object) -> bytes:
    return json.dumps(message, separators=(",", ":"), check_circular=False).encode() + b"\n"


def send(encoded: bytes) -> None:
    _outgoing.write(encoded)
    _outgoing.flush()


def receive() -> dict[str, Any] | None:
    """Returns the next message, or None once pgweir has closed the link."""
    line = _incoming.readline()
    return json.loads(line.decode(errors="replace")) if line else None
