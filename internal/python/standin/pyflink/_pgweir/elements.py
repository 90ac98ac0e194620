"""Makes a VALUES query of the elements given to from_elements."""

from __future__ import annotations

import datetime
import decimal
from collections.abc import Iterable, Mapping, Sequence

from pyflink._pgweir.literals import literal
from pyflink._pgweir.refusal import refuse
from pyflink._pgweir.row import Row
from pyflink._pgweir.sql import Sql, compose, quote_name
from pyflink.table.expression import Expression
from pyflink.table.types import DataType, DataTypes, Field

# The types that PyFlink infers. A subclass comes before its base.
_INFERRED: dict[type, str] = {
    bool: "BOOLEAN",
    int: "BIGINT",
    float: "DOUBLE",
    str: "STRING",
    bytes: "BYTES",
    bytearray: "BYTES",
    decimal.Decimal: "DECIMAL(38, 18)",
    datetime.datetime: "TIMESTAMP_LTZ(6)",
    datetime.date: "DATE",
    datetime.time: "TIME",
}


def _own_names(element: object) -> list[str]:
    return sorted(element) if isinstance(element, Mapping) else list(getattr(element, "_fields", ()))


def _values_of(element: object, names: Sequence[str]) -> list[object]:
    if isinstance(element, Mapping):
        return [element.get(name) for name in names]
    if isinstance(element, Row) and set(element._fields) == set(names):
        return [element[name] for name in names]
    return list(element) if isinstance(element, (tuple, list, Row)) else [element]


def _infer_row(elements: Sequence[object], names: Sequence[str]) -> DataType:
    own_names = _own_names(elements[0])
    columns = list(zip(*(_values_of(element, own_names) for element in elements)))
    defaults = own_names or [f"_{i + 1}" for i in range(len(columns))]
    return DataTypes.ROW([Field(name, _infer(column)) for name, column in zip([*names, *defaults[len(names) :]], columns)])


def _infer(column: Iterable[object]) -> DataType:
    values = [value for value in column if value is not None]
    if not values:
        refuse("from_elements can't tell the type of a column that is all None or empty; give it a DataTypes.ROW")
    if isinstance(values[0], (tuple, Row)):
        return _infer_row(values, ())
    if isinstance(values[0], list):
        return DataTypes.ARRAY(_infer(item for value in values if isinstance(value, list) for item in value))
    if isinstance(values[0], Mapping):
        entries = [entry for value in values if isinstance(value, Mapping) for entry in value.items()]
        return DataTypes.MAP(_infer(key for key, _ in entries), _infer(item for _, item in entries))
    types = {next((sql for kind, sql in _INFERRED.items() if isinstance(value, kind)), type(value).__name__) for value in values}
    if len(types) > 1:
        refuse(f"a column of from_elements mixes {' and '.join(sorted(types))}")
    return DataType(types.pop())


def _cell(value: object, data_type: DataType) -> str:
    if isinstance(value, Expression):
        return f"CAST({value} AS {data_type.sql})"
    if value is not None and data_type.fields:
        parts = map(_cell, _values_of(value, data_type.field_names()), data_type.field_types())
        return f"CAST(ROW({', '.join(parts)}) AS {data_type.sql})"
    if isinstance(value, list) and not value:
        return f"ARRAY_REMOVE(CAST(ARRAY[NULL] AS {data_type.sql}), NULL)"  # SQL has no literal for an empty array
    return f"CAST({literal(value)} AS {data_type.sql})"


def values_query(elements: Iterable[object], schema: DataType | Sequence[str] | None) -> Sql:
    rows = list(elements)
    if not rows:
        refuse("from_elements needs at least one element")
    if isinstance(schema, DataType):
        row_type = schema if schema.fields else DataTypes.ROW([Field("value", schema)])
        order = row_type.field_names()
    else:
        row_type = _infer_row(rows, schema or ())
        order = _own_names(rows[0])
    lines = []
    for row in rows:
        values = _values_of(row, order)
        if len(values) != len(row_type.fields):
            refuse(f"an element of from_elements has {len(values)} values for {len(row_type.fields)} columns")
        lines.append(f"  ({', '.join(map(_cell, values, row_type.field_types()))}),")
    lines[-1] = lines[-1].removesuffix(",")
    return compose("SELECT * FROM (VALUES", *lines, f") AS elements({', '.join(map(quote_name, row_type.field_names()))})")
