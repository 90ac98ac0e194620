"""Tables that are declared without SQL. Each descriptor is also its own builder."""

from __future__ import annotations

import copy

from pyflink._pgweir import recording
from pyflink._pgweir.refusal import Api, refuse
from pyflink._pgweir.sql import Sql, compose, quote_name, quote_option
from pyflink.table.schema import Schema


class FormatDescriptor(Api):
    def __init__(self, name: str) -> None:
        self._name = name
        self._options: dict[str, object] = {}

    @staticmethod
    def for_format(format: str) -> FormatDescriptor:
        return FormatDescriptor(format)

    def option(self, key: str, value: object) -> FormatDescriptor:
        self._options[key] = value
        return self

    def build(self) -> FormatDescriptor:
        return copy.deepcopy(self)


def _listed(elements: list[Sql]) -> Sql:
    return compose(*(element.followed_by(",") for element in elements[:-1]), *elements[-1:]).indented()


class TableDescriptor(Api):
    def __init__(self) -> None:
        self._schema: Schema | None = None
        self._options: dict[str, Sql] = {}
        self._label = "table"  # for a table that is given no name

    @staticmethod
    def for_connector(connector: str) -> TableDescriptor:
        return TableDescriptor().option("connector", connector)

    def schema(self, schema: Schema) -> TableDescriptor:
        self._schema = schema
        return self

    def option(self, key: str, value: object) -> TableDescriptor:
        self._options[key] = compose(quote_option(key, value))
        if key in ("connector", "topic", "table-name"):
            self._label = str(value)
        return self

    def format(self, format: str | FormatDescriptor, format_option: str = "format") -> TableDescriptor:
        descriptor = FormatDescriptor(format) if isinstance(format, str) else format
        self.option(format_option, descriptor._name)
        prefix = format_option.removesuffix("format") + descriptor._name
        for key, value in descriptor._options.items():
            self.option(f"{prefix}.{key}", value)
        return self

    def partitioned_by(self, *partition_keys: str) -> TableDescriptor:
        return self

    def comment(self, comment: str) -> TableDescriptor:
        return self

    def build(self) -> TableDescriptor:
        return copy.deepcopy(self)

    def _declare(self, creation: str, default_schema: Schema | None = None) -> None:
        """Records the statement that starts with creation, such as CREATE TABLE t."""
        schema = self._schema or default_schema
        if schema is None:
            refuse("this TableDescriptor needs a .schema(...)")
        recording.record(compose(f"{creation} (", _listed(schema._elements), ") WITH (", _listed([*self._options.values()]), ")"))

    def _declare_unnamed(self, default_schema: Schema | None = None) -> str:
        name = quote_name(recording.fresh_name(self._label + "_table"))
        self._declare(f"CREATE TEMPORARY TABLE {name}", default_schema)
        return name
