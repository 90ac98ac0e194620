"""SQL's types."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

from pyflink._pgweir.refusal import refuse
from pyflink._pgweir.row import Row
from pyflink._pgweir.sql import quote_name

__all__ = ["DataType", "DataTypes", "Field", "Row", "RowField", "RowType"]


class Field(NamedTuple):
    name: str
    data_type: DataType


@dataclasses.dataclass(frozen=True)
class DataType:
    sql: str  # without NOT NULL
    is_nullable: bool = True
    fields: tuple[Field, ...] = ()  # of a ROW

    def not_null(self) -> DataType:
        return dataclasses.replace(self, is_nullable=False)

    def nullable(self) -> DataType:
        return dataclasses.replace(self, is_nullable=True)

    def bridged_to(self, conversion_cls: str) -> DataType:
        return self

    def field_names(self) -> list[str]:
        return [field.name for field in self.fields]

    def field_types(self) -> list[DataType]:
        return [field.data_type for field in self.fields]

    def __str__(self) -> str:
        return self.sql if self.is_nullable else self.sql + " NOT NULL"


def as_type(given: DataType | str) -> DataType:
    """Takes a type, or its name in SQL."""
    if not isinstance(given, (DataType, str)):
        refuse(f"expected a type such as DataTypes.STRING() or 'STRING', but found a {type(given).__name__}")
    return DataType(given.strip()) if isinstance(given, str) else given


def _plain(name: str) -> Callable[..., DataType]:
    return lambda nullable=True: DataType(name, nullable)


def _of_length(name: str) -> Callable[..., DataType]:
    return lambda length, nullable=True: DataType(f"{name}({length})", nullable)


def _of_precision(name: str, default: int) -> Callable[..., DataType]:
    return lambda precision=default, nullable=True: DataType(f"{name}({precision})", nullable)


class _RefusesOtherTypes(type):
    def __getattr__(cls, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        refuse(f"DataTypes.{name} is not supported; use STRING, a number, a time, ARRAY, MAP or ROW")


class DataTypes(metaclass=_RefusesOtherTypes):
    BOOLEAN = _plain("BOOLEAN")
    TINYINT = _plain("TINYINT")
    SMALLINT = _plain("SMALLINT")
    INT = _plain("INT")
    BIGINT = _plain("BIGINT")
    FLOAT = _plain("FLOAT")
    DOUBLE = _plain("DOUBLE")
    STRING = _plain("STRING")
    BYTES = _plain("BYTES")
    DATE = _plain("DATE")
    CHAR = _of_length("CHAR")
    VARCHAR = _of_length("VARCHAR")
    BINARY = _of_length("BINARY")
    VARBINARY = _of_length("VARBINARY")
    TIME = _of_precision("TIME", 0)
    TIMESTAMP = _of_precision("TIMESTAMP", 6)
    TIMESTAMP_LTZ = TIMESTAMP_WITH_LOCAL_TIME_ZONE = _of_precision("TIMESTAMP_LTZ", 6)

    @staticmethod
    def DECIMAL(precision: int, scale: int, nullable: bool = True) -> DataType:
        return DataType(f"DECIMAL({precision}, {scale})", nullable)

    @staticmethod
    def ARRAY(element_type: DataType, nullable: bool = True) -> DataType:
        return DataType(f"ARRAY<{element_type}>", nullable)

    @staticmethod
    def MAP(key_type: DataType, value_type: DataType, nullable: bool = True) -> DataType:
        return DataType(f"MAP<{key_type}, {value_type}>", nullable)

    @staticmethod
    def FIELD(name: str, data_type: DataType, description: str | None = None) -> Field:
        return Field(name, as_type(data_type))

    @staticmethod
    def ROW(row_fields: Sequence[Field] = (), nullable: bool = True) -> DataType:
        fields = ", ".join(f"{quote_name(field.name)} {field.data_type}" for field in row_fields)
        return DataType(f"ROW<{fields}>", nullable, tuple(row_fields))


RowField = DataTypes.FIELD
RowType = DataTypes.ROW
