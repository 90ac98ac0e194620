"""Finds the place in the user's files that a call, an exception or a line of SQL came from."""

from __future__ import annotations

import ast
import difflib
import functools
import linecache
import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import NamedTuple

_LIBRARIES = tuple(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib"))


class Place(NamedTuple):
    file: str
    line: int  # from 1; 0 for the whole file


def is_users(file: str) -> bool:
    return not file.startswith(("<", *_LIBRARIES))


def user_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """Yields the frames of the user's code, from the innermost."""
    while frame is not None:
        if is_users(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back


def place_of(frame: FrameType) -> Place:
    for user_frame in user_frames(frame):
        return Place(user_frame.f_code.co_filename, user_frame.f_lineno or 0)
    return Place(sys.argv[0], 0)


def here() -> Place:
    """Returns the line of the user's code that is running."""
    return place_of(sys._getframe())


def raised_at(error: BaseException) -> Place:
    if isinstance(error, SyntaxError) and error.filename and is_users(error.filename):
        return Place(error.filename, error.lineno or 0)
    place = Place(sys.argv[0], 0)
    for frame, line in traceback.walk_tb(error.__traceback__):
        if is_users(frame.f_code.co_filename):
            place = Place(frame.f_code.co_filename, line)
    return place


def describe(error: BaseException) -> str:
    """Spells an exception without the lines of source around it, which may hold a password."""
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def user_files() -> list[str]:
    """Lists the script, and the modules of the user's own that it has imported."""
    files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    return [file for file in dict.fromkeys(files) if isinstance(file, str) and file.endswith(".py") and is_users(file)]


@functools.cache
def tree_of(file: str) -> ast.Module:
    return ast.parse("".join(linecache.getlines(file)))


class _Literal(NamedTuple):
    """A string in the user's code."""

    file: str
    first: int
    last: int
    lines: list[str]  # stripped, with {} for each field of an f-string

    def place(self, index: int) -> Place:
        # Counting from the end is right also when a backslash follows the opening quotes.
        line = self.last - (len(self.lines) - 1 - index) if len(self.lines) > 1 else self.first
        return Place(self.file, min(max(line, self.first), self.last))


def _literals_under(node: ast.AST, file: str) -> Iterator[_Literal]:
    if isinstance(node, ast.JoinedStr):
        text = "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        text = node.value
    else:
        for child in ast.iter_child_nodes(node):
            yield from _literals_under(child, file)
        return
    yield _Literal(file, node.lineno, node.end_lineno or node.lineno, [line.strip() for line in text.split("\n")])


@functools.cache
def _literals(file: str) -> list[_Literal]:
    return list(_literals_under(tree_of(file), file))


def places_of_lines(lines: list[str]) -> list[Place]:
    """Returns a place for each line of some SQL: in the string that it was made from, or else at the running call."""
    call = here()
    stripped = [line.strip() for line in lines]
    wanted = set(stripped) - {""}

    def likeness(literal: _Literal) -> tuple[int, bool, int]:
        return len(wanted.intersection(literal.lines)), literal.file == call.file, -abs(literal.first - call.line)

    best = max((literal for file in user_files() for literal in _literals(file)), key=likeness, default=None)
    if best is None or 3 * likeness(best)[0] < min(len(wanted), 6):
        return [call] * len(lines)
    places: list[Place] = []
    for _, start, end, line_start, line_end in difflib.SequenceMatcher(None, best.lines, stripped, False).get_opcodes():
        places += [best.place(min(start + i, max(end - 1, start))) for i in range(line_end - line_start)]
    return places
