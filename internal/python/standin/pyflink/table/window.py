"""Group windows and Over windows."""

from __future__ import annotations

import copy
import typing
from typing import TypeVar

from pyflink._pgweir.refusal import Api, refuse
from pyflink._pgweir.scope import Scope, Window
from pyflink.table.expression import Expression, render_all
from pyflink.table.expressions import CURRENT_ROW, UNBOUNDED_RANGE

_Builder = TypeVar("_Builder")


def _changed(builder: _Builder, **changes: object) -> _Builder:
    changed = copy.copy(builder)
    vars(changed).update(changes)
    return changed


def require_expressions(*values: object) -> tuple[Expression, ...]:
    for value in values:
        if isinstance(value, str):
            refuse("expressions written as strings left PyFlink in 1.16; write col('a'), lit(5).minutes, or call_sql('a + 1')")
        if not isinstance(value, Expression):
            refuse(f"expected an expression such as col('a') or lit(1), but found a {type(value).__name__}")
    return typing.cast("tuple[Expression, ...]", values)


class GroupWindow(Api):
    def __init__(self, function: str, length: Expression) -> None:
        self._function = function
        self._lengths = require_expressions(length)
        self._time: Expression | None = None
        self._alias = ""

    def every(self, slide: Expression) -> GroupWindow:
        return _changed(self, _lengths=(*require_expressions(slide), *self._lengths))

    def on(self, time_field: Expression) -> GroupWindow:
        return _changed(self, _time=require_expressions(time_field)[0])

    def alias(self, alias: str) -> GroupWindow:
        return _changed(self, _alias=alias)

    def _resolve(self, scope: Scope) -> Window:
        if self._time is None or not self._alias:
            refuse("a window needs .on(time) and .alias(name)")
        arguments = render_all((self._time, *self._lengths), scope)
        if any(argument.startswith("ROWS") for argument in arguments):
            refuse("windows of a number of rows are not supported; give a length of time, such as lit(5).minutes")
        return Window(self._function, ", ".join(arguments))


class Tumble:
    @staticmethod
    def over(size: Expression) -> GroupWindow:
        return GroupWindow("TUMBLE", size)


class Slide:
    @staticmethod
    def over(size: Expression) -> GroupWindow:
        return GroupWindow("HOP", size)


class Session:
    @staticmethod
    def with_gap(gap: Expression) -> GroupWindow:
        return GroupWindow("SESSION", gap)


class OverWindow(Api):
    def __init__(self, partition: tuple[Expression, ...]) -> None:
        self._partition = require_expressions(*partition)
        self._order: tuple[Expression, ...] = ()
        self._preceding = UNBOUNDED_RANGE
        self._alias = ""

    def order_by(self, order_by: Expression) -> OverWindow:
        return _changed(self, _order=require_expressions(order_by))

    def preceding(self, preceding: Expression) -> OverWindow:
        return _changed(self, _preceding=require_expressions(preceding)[0])

    def following(self, following: Expression) -> OverWindow:
        if following is not CURRENT_ROW:
            refuse("an Over window of a stream ends at CURRENT_ROW or CURRENT_RANGE")
        return self

    def alias(self, alias: str) -> OverWindow:
        return _changed(self, _alias=alias)

    def _render(self, scope: Scope) -> str:
        start = self._preceding._node.render(scope)
        frame = start if start.startswith(("ROWS", "RANGE")) else f"RANGE BETWEEN {start}"
        partition = f"PARTITION BY {', '.join(render_all(self._partition, scope))} " if self._partition else ""
        return f"{partition}ORDER BY {', '.join(render_all(self._order, scope))} {frame} PRECEDING AND CURRENT ROW"


class Over:
    @staticmethod
    def partition_by(*partition_by: Expression) -> OverWindow:
        return OverWindow(partition_by)

    @staticmethod
    def order_by(order_by: Expression) -> OverWindow:
        return OverWindow(()).order_by(order_by)
