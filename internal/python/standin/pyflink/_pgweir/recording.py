"""The job, as far as the script has declared it."""

from __future__ import annotations

import sys
import time
from typing import Any

from pyflink._pgweir import channel, places, refusal
from pyflink._pgweir.sql import Sql

statements: list[Sql] = []
submissions: list[int] = []  # the numbers of the statements that would start a job: INSERTs and SELECTs
settings: dict[str, object] = {}  # those that were made through a Configuration
last_recorded_at = time.monotonic()
_taken_names: set[str] = set()


def record(statement: Sql) -> None:
    global last_recorded_at
    if refusal.handed_over:
        refusal.refuse("a function can't add to the job that calls it")
    statements.append(statement)
    last_recorded_at = time.monotonic()


def note(message: str, place: places.Place | None = None) -> None:
    file, line = place or places.here()
    print(f"note: {file}:{line}: {message}", file=sys.stderr)


def fresh_name(wanted: str) -> str:
    """Returns a name for something that the script has left without one."""
    name = wanted
    number = 1
    while name.lower() in _taken_names:
        number += 1
        name = f"{wanted}_{number}"
    _taken_names.add(name.lower())
    return name


def as_message(some: list[Sql]) -> list[dict[str, object]]:
    lines = [line for statement in some for line in statement.followed_by(";").lines]
    return [{"text": line.text, "file": line.place.file, "line": line.place.line} for line in lines]


def columns_of(query: Sql) -> list[dict[str, Any]]:
    """Asks pgweir for a query's columns. If the query is wrong, pgweir says so and closes the link."""
    channel.send(channel.encode({"describe": as_message([*statements, query])}))
    reply = channel.receive()
    if reply is None:
        refusal.leave()
    columns: list[dict[str, Any]] = reply["columns"]
    return columns
