"""The columns of a table that is declared without SQL."""

from __future__ import annotations

from collections.abc import Sequence

from pyflink._pgweir.refusal import Api
from pyflink._pgweir.scope import Column
from pyflink._pgweir.sql import Sql, compose, quote_name, quote_text
from pyflink.table.expression import Expression
from pyflink.table.types import DataType, DataTypes, Field, as_type


class Schema(Api):
    """Is also its own builder."""

    def __init__(self) -> None:
        self._elements: list[Sql] = []  # of CREATE TABLE's list

    @staticmethod
    def new_builder() -> Schema:
        return Schema()

    def _add(self, element: str) -> Schema:
        self._elements.append(compose(element))
        return self

    def column(self, column_name: str, data_type: DataType | str) -> Schema:
        return self._add(f"{quote_name(column_name)} {as_type(data_type)}")

    def column_by_expression(self, column_name: str, expr: Expression | str) -> Schema:
        return self._add(f"{quote_name(column_name)} AS {expr}")

    def column_by_metadata(
        self, column_name: str, data_type: DataType | str, metadata_key: str | None = None, is_virtual: bool = False
    ) -> Schema:
        key = f" FROM {quote_text(metadata_key)}" if metadata_key else ""
        return self._add(f"{quote_name(column_name)} {as_type(data_type)} METADATA{key}{' VIRTUAL' if is_virtual else ''}")

    def watermark(self, column_name: str, watermark_expr: Expression | str) -> Schema:
        return self._add(f"WATERMARK FOR {quote_name(column_name)} AS {watermark_expr}")

    def primary_key(self, *column_names: str) -> Schema:
        return self._add(f"PRIMARY KEY ({', '.join(map(quote_name, column_names))}) NOT ENFORCED")

    def primary_key_named(self, constraint_name: str, *column_names: str) -> Schema:
        return self.primary_key(*column_names)

    def from_fields(self, field_names: Sequence[str], field_data_types: Sequence[DataType | str]) -> Schema:
        for name, data_type in zip(field_names, field_data_types):
            self.column(name, data_type)
        return self

    def from_row_data_type(self, data_type: DataType) -> Schema:
        return self.from_fields(data_type.field_names(), data_type.field_types())

    def from_resolved_schema(self, resolved_schema: ResolvedSchema) -> Schema:
        return self.from_row_data_type(resolved_schema.to_row_data_type())

    def from_schema(self, unresolved_schema: Schema) -> Schema:
        self._elements += unresolved_schema._elements
        return self

    def build(self) -> Schema:
        return Schema().from_schema(self)


class ResolvedSchema(Api):
    """The columns of a Table, under the names of both get_schema and get_resolved_schema."""

    def __init__(self, columns: list[Column]) -> None:
        self._row = DataTypes.ROW([Field(column.name, DataType(column.type)) for column in columns])

    def get_column_names(self) -> list[str]:
        return self._row.field_names()

    def get_column_data_types(self) -> list[DataType]:
        return self._row.field_types()

    def get_column_count(self) -> int:
        return len(self._row.fields)

    def to_row_data_type(self) -> DataType:
        return self._row

    get_field_names = get_column_names
    get_field_data_types = get_column_data_types
    get_field_count = get_column_count
    to_physical_row_data_type = to_row_data_type

    def __str__(self) -> str:
        return "(\n" + ",\n".join(f"  {quote_name(field.name)} {field.data_type}" for field in self._row.fields) + "\n)"
