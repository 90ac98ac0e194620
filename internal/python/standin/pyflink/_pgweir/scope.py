"""What the names in an expression mean at one place in a query."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Column(NamedTuple):
    name: str
    type: str  # as SQL spells it
    fields: tuple[str, ...]  # the names of a ROW's fields


class Window(NamedTuple):
    """A group window: FUNCTION(arguments) in GROUP BY, and FUNCTION_START(arguments) and its kin after it."""

    function: str
    arguments: str


@dataclass(frozen=True)
class Scope:
    # Finding the columns takes a question to pgweir, so it is put off until an expression needs them.
    columns: Callable[[], list[Column]] = list
    keys: Mapping[str, str] = field(default_factory=dict)  # the SQL of each group key that has an alias
    windows: Mapping[str, Window] = field(default_factory=dict)
    over_windows: Mapping[str, str] = field(default_factory=dict)  # what stands in OVER (...)
