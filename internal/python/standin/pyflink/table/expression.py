"""Expressions of the Table API. Each becomes SQL once the query that it stands in is known."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Callable
from typing import NoReturn

from pyflink._pgweir import literals
from pyflink._pgweir.refusal import Api, refuse
from pyflink._pgweir.scope import Column, Scope
from pyflink._pgweir.sql import quote_name
from pyflink.table.types import DataType, as_type

_UNITS = "MILLENNIUM CENTURY DECADE YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND MILLISECOND MICROSECOND NANOSECOND EPOCH"
TimeIntervalUnit = enum.Enum("TimeIntervalUnit", _UNITS)  # type: ignore[misc]
TimePointUnit = TimeIntervalUnit
JsonType = enum.Enum("JsonType", "VALUE SCALAR ARRAY OBJECT")
JsonOnNull = enum.Enum("JsonOnNull", "NULL ABSENT")
JsonValueOnEmptyOrError = enum.Enum("JsonValueOnEmptyOrError", "NULL ERROR DEFAULT")


@dataclasses.dataclass(frozen=True)
class Node:
    """What an Expression is, apart from its methods, whose names leave no room for these."""

    render: Callable[[Scope], str]
    names: tuple[str, ...] = ()  # its aliases, or the name of the column that it is
    column: str | None = None  # set if it is a column, with or without an alias
    constant: object = None  # set if it is a literal
    is_text: Callable[[Scope], bool] = lambda scope: False
    expand: Callable[[Scope], list[Expression]] | None = None  # set if it stands for several columns
    distinct: Callable[[], Expression] | None = None  # set if it is an aggregate
    result_names: tuple[str, ...] = ()  # of the columns of a table function


def as_expression(value: object) -> Expression:
    if isinstance(value, Expression):
        return value
    text = literals.literal(value)
    sql = f"({text})" if text.startswith("-") else text
    return Expression(Node(lambda scope: sql, constant=value, is_text=lambda scope: isinstance(value, str)))


def expand_all(values: tuple[object, ...], scope: Scope) -> list[Expression]:
    expressions: list[Expression] = []
    for expression in map(as_expression, values):
        expand = expression._node.expand
        expressions += expand(scope) if expand else [expression]
    return expressions


def render_all(values: tuple[object, ...], scope: Scope) -> list[str]:
    return [expression._node.render(scope) for expression in expand_all(values, scope)]


def template(sql: str, *args: object, text: bool = False) -> Expression:
    """Makes an expression of SQL with a {} for each argument. text says that it is a string."""
    operands = tuple(map(as_expression, args))
    return Expression(Node(lambda scope: sql.format(*render_all(operands, scope)), is_text=lambda scope: text))


def function(name: str, *args: object, text: bool = False) -> Expression:
    operands = tuple(map(as_expression, args))
    return Expression(Node(lambda scope: f"{name}({', '.join(render_all(operands, scope))})", is_text=lambda scope: text))


def given(*args: object) -> list[object]:
    """Leaves out the optional arguments that are None."""
    return [arg for arg in args if arg is not None]


def like_operand(result: Expression, operand: object) -> Expression:
    """Marks a result as being a string whenever an operand is."""
    return Expression(dataclasses.replace(result._node, is_text=as_expression(operand)._node.is_text))


def _find_column(scope: Scope, name: str | None) -> Column | None:
    return next((column for column in scope.columns() if column.name == name), None)


def column(name: str) -> Expression:
    def is_text(scope: Scope) -> bool:
        found = _find_column(scope, name)
        return found is not None and found.type == "STRING"

    return Expression(Node(lambda scope: scope.keys.get(name, quote_name(name)), names=(name,), column=name, is_text=is_text))


def several(expand: Callable[[Scope], list[Expression]]) -> Expression:
    return Expression(Node(lambda scope: refuse("this stands for several columns, where only one can be"), expand=expand))


def aggregate(name: str, *args: object, distinct: bool = False) -> Expression:
    def render(scope: Scope) -> str:
        # Under an aggregate a name is a column of the input, never the alias of a key.
        operands = render_all(args, dataclasses.replace(scope, keys={}))
        return f"{name}({'DISTINCT ' if distinct else ''}{', '.join(operands) or '*'})"

    return Expression(Node(render, distinct=lambda: aggregate(name, *args, distinct=True)))


def _operator(sign: str) -> Callable[[Expression, object], Expression]:
    return lambda self, other: template(f"({{}} {sign} {{}})", self, other)


def _reflected(sign: str) -> Callable[[Expression, object], Expression]:
    return lambda self, other: template(f"({{}} {sign} {{}})", other, self)


def _plus(left: Expression, right: Expression) -> Expression:
    """Adds numbers, and joins anything to a string."""

    def is_text(scope: Scope) -> bool:
        return left._node.is_text(scope) or right._node.is_text(scope)

    def render(scope: Scope) -> str:
        sql = "(CAST({} AS STRING) || CAST({} AS STRING))" if is_text(scope) else "({} + {})"
        return sql.format(*render_all((left, right), scope))

    return Expression(Node(render, is_text=is_text))


def _property(sql: str, text: bool = False) -> property:
    return property(lambda self: template(sql, self, text=text))


def _method(name: str, *parameters: str, text: bool = False) -> Callable[..., Expression]:
    """Makes a method that calls a SQL function with the expression, and then the arguments."""

    def method(self: Expression, *args: object, **kwargs: object) -> Expression:
        named = [kwargs.pop(parameter) for parameter in parameters[len(args) :] if parameter in kwargs]
        if kwargs:
            refuse(f"{name.lower()} has no parameter named {', '.join(kwargs)}")
        return function(name, self, *given(*args, *named), text=text)

    return method


def _aggregate(name: str) -> property:
    return property(lambda self: aggregate(name, self))


def _interval(spell: Callable[[int], str]) -> property:
    def make(self: Expression) -> Expression:
        count = self._node.constant
        return template(spell(count)) if isinstance(count, int) else template(f"({{}} * {spell(1)})", self)

    return property(make)


def _months(each: int) -> property:
    return _interval(lambda count: f"INTERVAL '{count * each}' MONTH")


def _millis(each: int) -> property:
    return _interval(lambda count: literals.interval(count * each))


def _window_column(suffix: str) -> property:
    def make(self: Expression) -> Expression:
        def render(scope: Scope) -> str:
            window = scope.windows.get(self._node.column or "")
            if window is None:
                refuse(
                    f".{suffix.lower()} belongs to the alias of a window, in the select that follows window(...).group_by(...)"
                )
            return f"{window.function}_{suffix}({window.arguments})"

        return Expression(Node(render))

    return property(make)


class Expression(Api):
    def __init__(self, node: Node) -> None:
        self._node = node

    def __str__(self) -> str:
        return self._node.render(Scope())

    def __bool__(self) -> NoReturn:
        refuse("an expression has no truth value in Python; write &, | and ~ for and, or and not, with parentheses")

    def __hash__(self) -> int:
        return id(self)

    def alias(self, name: str, *extra_names: str) -> Expression:
        return Expression(dataclasses.replace(self._node, names=(name, *extra_names)))

    # Operators

    __sub__ = _operator("-")
    __mul__ = _operator("*")
    __truediv__ = _operator("/")
    __rsub__ = _reflected("-")
    __rmul__ = _reflected("*")
    __rtruediv__ = _reflected("/")
    __mod__ = _method("MOD")
    __pow__ = _method("POWER")
    __abs__ = _method("ABS")
    __eq__ = _operator("=")  # type: ignore[assignment]
    __ne__ = _operator("<>")  # type: ignore[assignment]
    __lt__ = _operator("<")
    __le__ = _operator("<=")
    __gt__ = _operator(">")
    __ge__ = _operator(">=")
    __and__ = _operator("AND")
    __or__ = _operator("OR")
    __rand__ = _reflected("AND")
    __ror__ = _reflected("OR")

    def __add__(self, other: object) -> Expression:
        return _plus(self, as_expression(other))

    def __radd__(self, other: object) -> Expression:
        return _plus(as_expression(other), self)

    def __rmod__(self, other: object) -> Expression:
        return function("MOD", other, self)

    def __rpow__(self, other: object) -> Expression:
        return function("POWER", other, self)

    def __neg__(self) -> Expression:
        return template("(- {})", self)

    def __invert__(self) -> Expression:
        return template("(NOT {})", self)

    # Conditions and casts

    is_null = _property("({} IS NULL)")
    is_not_null = _property("({} IS NOT NULL)")
    is_true = _property("({} IS TRUE)")
    is_false = _property("({} IS FALSE)")
    is_not_true = _property("({} IS NOT TRUE)")
    is_not_false = _property("({} IS NOT FALSE)")
    to_date = _property("CAST({} AS DATE)")
    to_time = _property("CAST({} AS TIME)")
    to_timestamp = _property("CAST({} AS TIMESTAMP(3))")

    def between(self, lower_bound: object, upper_bound: object) -> Expression:
        return template("({} BETWEEN {} AND {})", self, lower_bound, upper_bound)

    def not_between(self, lower_bound: object, upper_bound: object) -> Expression:
        return ~self.between(lower_bound, upper_bound)

    def then(self, if_true: object, if_false: object) -> Expression:
        return like_operand(template("CASE WHEN {} THEN {} ELSE {} END", self, if_true, if_false), if_true)

    def if_null(self, null_replacement: object) -> Expression:
        return like_operand(function("IFNULL", self, null_replacement), null_replacement)

    def in_(self, first_element_or_table: object, *remaining_elements: object) -> Expression:
        from pyflink.table.table import Table  # which imports this module

        if isinstance(first_element_or_table, Table):
            return template("({} IN (SELECT * FROM {}))", self, Expression(Node(lambda scope: str(first_element_or_table))))
        return template("({} IN {})", self, function("", first_element_or_table, *remaining_elements))

    def _cast(self, name: str, data_type: DataType | str) -> Expression:
        sql = as_type(data_type).sql
        is_text = sql.upper().startswith(("STRING", "VARCHAR", "CHAR"))
        return Expression(Node(lambda scope: f"{name}({self._node.render(scope)} AS {sql})", is_text=lambda scope: is_text))

    def cast(self, data_type: DataType | str) -> Expression:
        return self._cast("CAST", data_type)

    def try_cast(self, data_type: DataType | str) -> Expression:
        return self._cast("TRY_CAST", data_type)

    # Aggregates and windows

    sum = _aggregate("SUM")
    min = _aggregate("MIN")
    max = _aggregate("MAX")
    avg = _aggregate("AVG")
    first_value = _aggregate("FIRST_VALUE")
    last_value = _aggregate("LAST_VALUE")
    stddev_pop = _aggregate("STDDEV_POP")
    stddev_samp = _aggregate("STDDEV_SAMP")
    var_pop = _aggregate("VAR_POP")
    var_samp = _aggregate("VAR_SAMP")
    collect = _aggregate("COLLECT")
    array_agg = _aggregate("ARRAY_AGG")
    start = _window_column("START")
    end = _window_column("END")
    rowtime = _window_column("ROWTIME")
    proctime = _window_column("PROCTIME")
    asc = _property("{} ASC")
    desc = _property("{} DESC")

    @property
    def count(self) -> Expression:
        return aggregate("COUNT") if self._node.expand else aggregate("COUNT", self)

    @property
    def sum0(self) -> Expression:
        return function("COALESCE", aggregate("SUM", self), 0)

    @property
    def distinct(self) -> Expression:
        if self._node.distinct is None:
            refuse(".distinct follows an aggregate, as in col('a').count.distinct")
        return self._node.distinct()

    def list_agg(self, separator: object = None) -> Expression:
        return aggregate("LISTAGG", self, *given(separator))

    def percentile(self, percentage: object, frequency: object = None) -> Expression:
        return aggregate("PERCENTILE", self, *given(percentage, frequency))

    def over(self, alias: Expression) -> Expression:
        def render(scope: Scope) -> str:
            window = scope.over_windows.get(alias._node.column or "")
            if window is None:
                refuse(".over takes the alias of a window, in the select that follows over_window(...)")
            return f"{self._node.render(scope)} OVER ({window})"

        return Expression(Node(render))

    # Numbers

    abs = _property("ABS({})")
    sign = _property("SIGN({})")
    sqrt = _property("SQRT({})")
    exp = _property("EXP({})")
    ln = _property("LN({})")
    log2 = _property("LOG2({})")
    log10 = _property("LOG10({})")
    sin = _property("SIN({})")
    cos = _property("COS({})")
    tan = _property("TAN({})")
    cot = _property("COT({})")
    asin = _property("ASIN({})")
    acos = _property("ACOS({})")
    atan = _property("ATAN({})")
    sinh = _property("SINH({})")
    cosh = _property("COSH({})")
    tanh = _property("TANH({})")
    degrees = _property("DEGREES({})")
    radians = _property("RADIANS({})")
    round = _method("ROUND", "places")
    truncate = _method("TRUNCATE", "n")

    def log(self, base: object = None) -> Expression:
        return function("LOG", *given(base), self)

    def floor(self, time_interval_unit: enum.Enum | None = None) -> Expression:
        return template(f"FLOOR({{}} TO {time_interval_unit.name})" if time_interval_unit else "FLOOR({})", self)

    def ceil(self, time_interval_unit: enum.Enum | None = None) -> Expression:
        return template(f"CEIL({{}} TO {time_interval_unit.name})" if time_interval_unit else "CEIL({})", self)

    # Strings

    char_length = _property("CHAR_LENGTH({})")
    ascii = _property("ASCII({})")
    unhex = _property("UNHEX({})")
    upper_case = _property("UPPER({})", text=True)
    lower_case = _property("LOWER({})", text=True)
    init_cap = _property("INITCAP({})", text=True)
    reverse = _property("REVERSE({})", text=True)
    chr = _property("CHR({})", text=True)
    bin = _property("BIN({})", text=True)
    hex = _property("HEX({})", text=True)
    from_base64 = _property("FROM_BASE64({})", text=True)
    to_base64 = _property("TO_BASE64({})", text=True)
    md5 = _property("MD5({})", text=True)
    sha1 = _property("SHA1({})", text=True)
    sha224 = _property("SHA224({})", text=True)
    sha256 = _property("SHA256({})", text=True)
    sha384 = _property("SHA384({})", text=True)
    sha512 = _property("SHA512({})", text=True)
    sha2 = _method("SHA2", "hash_length", text=True)
    concat = _method("CONCAT", "other", text=True)
    substring = substr = _method("SUBSTRING", "begin_index", "length", text=True)
    left = _method("LEFT", "length", text=True)
    right = _method("RIGHT", "length", text=True)
    lpad = _method("LPAD", "length", "pad", text=True)
    rpad = _method("RPAD", "length", "pad", text=True)
    ltrim = _method("LTRIM", "trim_str", text=True)
    rtrim = _method("RTRIM", "trim_str", text=True)
    btrim = _method("BTRIM", "trim_str", text=True)
    repeat = _method("REPEAT", "n", text=True)
    replace = _method("REPLACE", "search", "replacement", text=True)
    translate = _method("TRANSLATE", "from_str", "to_str", text=True)
    overlay = _method("OVERLAY", "new_string", "starting", "length", text=True)
    regexp_replace = _method("REGEXP_REPLACE", "regex", "replacement", text=True)
    regexp_extract = _method("REGEXP_EXTRACT", "regex", "extract_index", text=True)
    regexp_substr = _method("REGEXP_SUBSTR", "regex", text=True)
    split_index = _method("SPLIT_INDEX", "separator", "index", text=True)
    parse_url = _method("PARSE_URL", "part_to_extract", "key", text=True)
    url_encode = _method("URL_ENCODE", text=True)
    url_decode = _method("URL_DECODE", text=True)
    decode = _method("DECODE", "charset", text=True)
    encode = _method("ENCODE", "charset")
    regexp = _method("REGEXP", "regex")
    regexp_count = _method("REGEXP_COUNT", "regex")
    regexp_instr = _method("REGEXP_INSTR", "regex")
    regexp_extract_all = _method("REGEXP_EXTRACT_ALL", "regex", "extract_index")
    starts_with = _method("STARTSWITH", "start_expr")
    ends_with = _method("ENDSWITH", "end_expr")
    instr = _method("INSTR", "s")
    locate = _method("LOCATE", "s", "pos")
    split = _method("SPLIT", "delimiter")
    str_to_map = _method("STR_TO_MAP", "list_delimiter", "key_value_delimiter")

    def trim(self, character: object = " ") -> Expression:
        return template("TRIM(BOTH {} FROM {})", character, self, text=True)

    def trim_leading(self, character: object = " ") -> Expression:
        return template("TRIM(LEADING {} FROM {})", character, self, text=True)

    def trim_trailing(self, character: object = " ") -> Expression:
        return template("TRIM(TRAILING {} FROM {})", character, self, text=True)

    def like(self, pattern: object, escape: object = None) -> Expression:
        return template("({} LIKE {})" if escape is None else "({} LIKE {} ESCAPE {})", self, pattern, *given(escape))

    def similar(self, pattern: object) -> Expression:
        return template("({} SIMILAR TO {})", self, pattern)

    def position(self, haystack: object) -> Expression:
        return template("POSITION({} IN {})", self, haystack)

    # Time

    year = years = _months(12)
    quarter = quarters = _months(3)
    month = months = _months(1)
    week = weeks = _millis(7 * 86_400_000)
    day = days = _millis(86_400_000)
    hour = hours = _millis(3_600_000)
    minute = minutes = _millis(60_000)
    second = seconds = _millis(1000)
    milli = millis = _millis(1)

    def extract(self, time_interval_unit: enum.Enum) -> Expression:
        return template(f"EXTRACT({time_interval_unit.name} FROM {{}})", self)

    # Rows, arrays, maps and JSON

    cardinality = _property("CARDINALITY({})")
    element = _property("ELEMENT({})")
    map_keys = _property("MAP_KEYS({})")
    map_values = _property("MAP_VALUES({})")
    array_append = _method("ARRAY_APPEND", "addition")
    array_prepend = _method("ARRAY_PREPEND", "addition")
    array_contains = _method("ARRAY_CONTAINS", "needle")
    array_position = _method("ARRAY_POSITION", "needle")
    array_remove = _method("ARRAY_REMOVE", "needle")
    array_distinct = _method("ARRAY_DISTINCT")
    array_reverse = _method("ARRAY_REVERSE")
    array_min = _method("ARRAY_MIN")
    array_max = _method("ARRAY_MAX")
    array_concat = _method("ARRAY_CONCAT")
    array_union = _method("ARRAY_UNION", "array")
    array_slice = _method("ARRAY_SLICE", "start_offset", "end_offset")
    array_sort = _method("ARRAY_SORT", "ascending_order", "null_first")
    array_join = _method("ARRAY_JOIN", "delimiter", "null_replacement", text=True)
    json_exists = _method("JSON_EXISTS", "path")
    json_query = _method("JSON_QUERY", "path", text=True)
    json_quote = _method("JSON_QUOTE", text=True)
    json_unquote = _method("JSON_UNQUOTE", text=True)

    def at(self, index: object) -> Expression:
        return template("{}[{}]", self, index)

    def _field_names(self, scope: Scope) -> tuple[str, ...]:
        found = _find_column(scope, self._node.column)
        names = found.fields if found else self._node.result_names
        if not names:
            refuse("only a ROW column's fields can be taken by position; give the field's name to get")
        return names

    def get(self, name_or_index: str | int) -> Expression:
        def render(scope: Scope) -> str:
            name = name_or_index if isinstance(name_or_index, str) else self._field_names(scope)[name_or_index]
            return f"{self._node.render(scope)}.{quote_name(name)}"

        names = (f"{self._node.column}${name_or_index}",) if self._node.column and isinstance(name_or_index, str) else ()
        return Expression(Node(render, names=names))

    def __getitem__(self, name_or_index: str | int) -> Expression:
        return self.get(name_or_index)

    def __iter__(self) -> NoReturn:
        refuse("an expression can't be iterated")

    @property
    def flatten(self) -> Expression:
        return several(lambda scope: [self.get(name) for name in self._field_names(scope)])

    def is_json(self, json_type: enum.Enum | None = None) -> Expression:
        return template(f"({{}} IS JSON {json_type.name})" if json_type else "({} IS JSON)", self)

    def json_value(
        self,
        path: str,
        returning_type: DataType | str = "STRING",
        on_empty: enum.Enum = JsonValueOnEmptyOrError.NULL,
        default_on_empty: object = None,
        on_error: enum.Enum = JsonValueOnEmptyOrError.NULL,
        default_on_error: object = None,
    ) -> Expression:
        def behaviour(choice: enum.Enum, default: object) -> Expression:
            return template("DEFAULT {}", default) if choice is JsonValueOnEmptyOrError.DEFAULT else template(choice.name)

        returning = as_type(returning_type).sql
        return template(
            f"JSON_VALUE({{}}, {{}} RETURNING {returning} {{}} ON EMPTY {{}} ON ERROR)",
            self,
            path,
            behaviour(on_empty, default_on_empty),
            behaviour(on_error, default_on_error),
            text=returning == "STRING",
        )
