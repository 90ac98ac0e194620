"""The functions that make expressions."""

from __future__ import annotations

import enum
import functools
import operator
from collections.abc import Callable

from pyflink._pgweir.refusal import refuse
from pyflink._pgweir.scope import Scope
from pyflink._pgweir.sql import quote_name
from pyflink.table.expression import (
    Expression,
    JsonOnNull,
    Node,
    aggregate,
    as_expression,
    column,
    expand_all,
    function,
    given,
    like_operand,
    render_all,
    several,
    template,
)
from pyflink.table.types import DataType
from pyflink.table.udf import UserFunction, registered

UNBOUNDED_ROW = template("ROWS BETWEEN UNBOUNDED")
UNBOUNDED_RANGE = template("RANGE BETWEEN UNBOUNDED")
CURRENT_ROW = CURRENT_RANGE = template("CURRENT ROW")


def col(name: str) -> Expression:
    return with_all_columns() if name == "*" else column(name)


def lit(v: object, data_type: DataType | None = None) -> Expression:
    return as_expression(v) if data_type is None else as_expression(v).cast(data_type)


def null_of(data_type: DataType) -> Expression:
    return lit(None, data_type)


def row_interval(rows: int) -> Expression:
    """Is a number of rows, which only an Over window takes."""
    return Expression(Node(lambda scope: f"ROWS BETWEEN {rows}", constant=rows))


def call(f: str | UserFunction, *args: object) -> Expression:
    if not isinstance(f, str):
        return f(*args)
    if f.lower() in registered:
        return registered[f.lower()]._call(f, args)
    return function(quote_name(f) if not f.isidentifier() else f, *args)


def call_sql(sql_expression: str) -> Expression:
    return Expression(Node(lambda scope: f"({sql_expression})"))


# Sets of columns


def with_all_columns() -> Expression:
    return several(lambda scope: [column(found.name) for found in scope.columns()])


def _position(scope: Scope, name_or_number: object) -> int:
    if isinstance(name_or_number, int):
        return name_or_number - 1
    name = name_or_number._node.column if isinstance(name_or_number, Expression) else name_or_number
    names = [found.name for found in scope.columns()]
    if name not in names:
        refuse(f"unknown column {name}; the columns are {', '.join(names)}")
    return names.index(name)


def range_(start: str | int, end: str | int) -> Expression:
    return several(lambda scope: expand_all((col("*"),), scope)[_position(scope, start) : _position(scope, end) + 1])


def with_columns(head: object, *tails: object) -> Expression:
    def expand(scope: Scope) -> list[Expression]:
        def resolve(item: object) -> object:
            return item if isinstance(item, Expression) else column(scope.columns()[_position(scope, item)].name)

        return expand_all(tuple(map(resolve, (head, *tails))), scope)

    return several(expand)


def without_columns(head: object, *tails: object) -> Expression:
    def expand(scope: Scope) -> list[Expression]:
        dropped = {_position(scope, item) for item in expand_all((with_columns(head, *tails),), scope)}
        return [column(found.name) for i, found in enumerate(scope.columns()) if i not in dropped]

    return several(expand)


# Logic


def and_(predicate0: object, predicate1: object, *predicates: object) -> Expression:
    return functools.reduce(operator.and_, map(as_expression, (predicate0, predicate1, *predicates)))


def or_(predicate0: object, predicate1: object, *predicates: object) -> Expression:
    return functools.reduce(operator.or_, map(as_expression, (predicate0, predicate1, *predicates)))


def not_(expression: object) -> Expression:
    return ~as_expression(expression)


def if_then_else(condition: object, if_true: object, if_false: object) -> Expression:
    return as_expression(condition).then(if_true, if_false)


def coalesce(*args: object) -> Expression:
    return like_operand(function("COALESCE", *args), args[0])


# Functions that SQL has under the same name, with the arguments in the same order


def _same(name: str, text: bool = False) -> Callable[..., Expression]:
    return lambda *args, **kwargs: function(name, *given(*args, *kwargs.values()), text=text)


def _bare(sql: str) -> Callable[[], Expression]:
    return lambda: template(sql)


current_date = _bare("CURRENT_DATE")
current_time = _bare("CURRENT_TIME")
current_timestamp = _bare("CURRENT_TIMESTAMP")
local_time = _bare("LOCALTIME")
local_timestamp = _bare("LOCALTIMESTAMP")
to_date = _same("TO_DATE")
to_timestamp = _same("TO_TIMESTAMP")
to_timestamp_ltz = _same("TO_TIMESTAMP_LTZ")
unix_timestamp = _same("UNIX_TIMESTAMP")
date_format = _same("DATE_FORMAT", text=True)
convert_tz = _same("CONVERT_TZ", text=True)
from_unixtime = _same("FROM_UNIXTIME", text=True)
concat = _same("CONCAT", text=True)
concat_ws = _same("CONCAT_WS", text=True)
uuid = _same("UUID", text=True)
json_string = _same("JSON_STRING", text=True)
pi = _same("PI")
e = _same("E")
rand = _same("RAND")
atan2 = _same("ATAN2")
row = _same("ROW")


def rand_integer(bound: object, seed: object = None) -> Expression:
    return function("RAND_INTEGER", *given(seed), bound)


def negative(v: object) -> Expression:
    return -as_expression(v)


def log(v: object, base: object = None) -> Expression:
    return as_expression(v).log(base)


def timestamp_diff(time_point_unit: enum.Enum, time_point1: object, time_point2: object) -> Expression:
    return template(f"TIMESTAMPDIFF({time_point_unit.name}, {{}}, {{}})", time_point1, time_point2)


def lag(expr: object, offset: object = 1, default: object = None) -> Expression:
    return aggregate("LAG", expr, offset, *given(default))


def lead(expr: object, offset: object = 1, default: object = None) -> Expression:
    return aggregate("LEAD", expr, offset, *given(default))


def _listed(opening: str, items: tuple[object, ...], closing: str) -> Expression:
    return Expression(Node(lambda scope: opening + ", ".join(render_all(items, scope)) + closing))


def array(head: object, *tail: object) -> Expression:
    return _listed("ARRAY[", (head, *tail), "]")


def map_(key: object, value: object, *tail: object) -> Expression:
    return _listed("MAP[", (key, value, *tail), "]")


def json_object(on_null: enum.Enum = JsonOnNull.NULL, *args: object) -> Expression:
    members = tuple(template("{} VALUE {}", key, value) for key, value in zip(args[::2], args[1::2]))
    return _listed("JSON_OBJECT(", members, f" {on_null.name} ON NULL)")


def json_array(on_null: enum.Enum = JsonOnNull.ABSENT, *args: object) -> Expression:
    return _listed("JSON_ARRAY(", args, f" {on_null.name} ON NULL)")
