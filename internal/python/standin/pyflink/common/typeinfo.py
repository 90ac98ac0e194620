"""The DataStream API's names for types, which a udf also takes."""

from __future__ import annotations

from collections.abc import Sequence

from pyflink.table.types import DataType, DataTypes, Field


class Types:
    STRING = CHAR = staticmethod(DataTypes.STRING)
    BOOLEAN = staticmethod(DataTypes.BOOLEAN)
    BYTE = staticmethod(DataTypes.TINYINT)
    SHORT = staticmethod(DataTypes.SMALLINT)
    INT = staticmethod(DataTypes.INT)
    LONG = staticmethod(DataTypes.BIGINT)
    FLOAT = staticmethod(DataTypes.FLOAT)
    DOUBLE = staticmethod(DataTypes.DOUBLE)
    SQL_DATE = staticmethod(DataTypes.DATE)
    SQL_TIME = staticmethod(DataTypes.TIME)
    SQL_TIMESTAMP = staticmethod(DataTypes.TIMESTAMP)
    INSTANT = staticmethod(DataTypes.TIMESTAMP_LTZ)
    LIST = BASIC_ARRAY = OBJECT_ARRAY = PRIMITIVE_ARRAY = staticmethod(DataTypes.ARRAY)
    MAP = staticmethod(DataTypes.MAP)

    @staticmethod
    def BIG_DEC() -> DataType:
        return DataTypes.DECIMAL(38, 18)

    @staticmethod
    def PICKLED_BYTE_ARRAY() -> DataType:
        return DataTypes.BYTES()

    @staticmethod
    def ROW_NAMED(field_names: Sequence[str], field_types: Sequence[DataType]) -> DataType:
        return DataTypes.ROW(list(map(Field, field_names, field_types)))

    @staticmethod
    def ROW(field_types: Sequence[DataType]) -> DataType:
        return Types.ROW_NAMED([f"f{i}" for i in range(len(field_types))], field_types)

    TUPLE = ROW
