"""Converts between Python's values and their spelling in messages, which internal/python/values.go describes."""

from __future__ import annotations

import base64
import datetime
import decimal
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

from pyflink._pgweir.row import Row

Convert = Callable[[Any], Any]
Type = Mapping[str, Any]  # a kind, and for a nested type its fields

_EPOCH = datetime.datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=datetime.timezone.utc)
_MICROSECOND = datetime.timedelta(microseconds=1)

_READERS: dict[str, Convert] = {
    "FLOAT": float,
    "DOUBLE": float,
    "DECIMAL": decimal.Decimal,
    "BYTES": base64.b64decode,
    "DATE": lambda days: _EPOCH.date() + datetime.timedelta(days=days),
    "TIME": lambda micros: (_EPOCH + micros * _MICROSECOND).time(),
    "TIMESTAMP": lambda micros: _EPOCH + micros * _MICROSECOND,
    "TIMESTAMP_LTZ": lambda micros: _UTC_EPOCH + micros * _MICROSECOND,
    "INTERVAL DAY TO SECOND": lambda micros: micros * _MICROSECOND,
}


def is_read_as_it_is(sql_type: Type) -> bool:
    return sql_type["kind"] not in _READERS and not sql_type["fields"]


def reader(sql_type: Type) -> Convert:
    """Returns what makes a function's argument of a value in a message."""
    read = _nested_reader(sql_type) if sql_type["fields"] else _READERS.get(sql_type["kind"], lambda value: value)
    return lambda value: None if value is None else read(value)


def _nested_reader(sql_type: Type) -> Convert:
    parts = [reader(field["type"]) for field in sql_type["fields"]]
    names = [field["name"] for field in sql_type["fields"]]
    if sql_type["kind"] == "ARRAY":
        return lambda items: [parts[0](item) for item in items]
    if sql_type["kind"] == "MAP":
        return lambda items: dict(zip(map(parts[0], items[::2]), map(parts[1], items[1::2])))
    return lambda items: Row(**{name: read(item) for name, read, item in zip(names, parts, items)})


def _write_boolean(value: Any) -> bool:
    if value not in (True, False):
        raise TypeError
    return bool(value)


def _write_integer(value: Any) -> int:
    number = operator.index(value)
    if number.bit_length() > 64:
        raise OverflowError
    return number + 0  # a bool becomes an int


def _write_float(value: Any) -> float | str:
    return float(value) if math.isfinite(value) else repr(float(value))


def _write_decimal(value: Any) -> str:
    number = decimal.Decimal(str(value))
    if not number.is_finite() or number.adjusted() > 38:
        raise OverflowError
    return format(number, "f") if number.adjusted() > -80 else "0"


def _write_string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


def _write_timestamp(value: datetime.datetime) -> int:
    return (value.replace(tzinfo=None) - _EPOCH) // _MICROSECOND


def _write_instant(value: datetime.datetime) -> int:
    return _write_timestamp(value) - (value.utcoffset() or datetime.timedelta()) // _MICROSECOND


_WRITERS: dict[str, Convert] = {
    "BOOLEAN": _write_boolean,
    **dict.fromkeys(("TINYINT", "SMALLINT", "INT", "BIGINT"), _write_integer),
    **dict.fromkeys(("FLOAT", "DOUBLE"), _write_float),
    "DECIMAL": _write_decimal,
    "STRING": _write_string,
    "BYTES": lambda value: base64.b64encode(value).decode(),
    "DATE": lambda value: value.toordinal() - _EPOCH.toordinal(),
    "TIME": lambda value: _write_timestamp(datetime.datetime.combine(_EPOCH, value)),
    "TIMESTAMP": _write_timestamp,
    "TIMESTAMP_LTZ": _write_instant,
}


_WRITTEN_AS_THEY_ARE = {"BOOLEAN": bool, "STRING": str}


class UnfitResultError(Exception):
    """A function has returned something that its declared type can't hold."""


def writer(sql_type: Type) -> Convert:
    """Returns what spells a function's result for a message."""
    kind = sql_type["kind"]
    write = _nested_writer(sql_type) if sql_type["fields"] else _WRITERS[kind]

    unchanged = _WRITTEN_AS_THEY_ARE.get(kind)

    def checked(value: object) -> object:
        if value is None or type(value) is unchanged:
            return value
        try:
            return write(value)
        except (TypeError, ValueError, AttributeError, ArithmeticError):
            raise UnfitResultError(f"it returned a Python {type(value).__name__} that doesn't fit {kind}") from None

    return checked


def _nested_writer(sql_type: Type) -> Convert:
    parts = [writer(field["type"]) for field in sql_type["fields"]]
    names = [field["name"] for field in sql_type["fields"]]

    def items_of(value: Any) -> list[object]:
        if isinstance(value, (str, bytes)):
            raise TypeError
        return list(value)

    def write_row(value: Any) -> list[object]:
        if isinstance(value, Row) and set(value._fields) == set(names):
            value = value.as_dict()
        items = [value[name] for name in names] if isinstance(value, Mapping) else items_of(value)
        if len(items) != len(parts):
            raise UnfitResultError(f"it returned {len(items)} values for a row of {len(parts)}")
        return [write(item) for write, item in zip(parts, items)]

    if sql_type["kind"] == "ARRAY":
        return lambda value: [parts[0](item) for item in items_of(value)]
    if sql_type["kind"] == "MAP":
        return lambda value: [part for key, item in value.items() for part in (parts[0](key), parts[1](item))]
    return write_row
