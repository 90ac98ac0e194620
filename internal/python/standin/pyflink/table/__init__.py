from pyflink._pgweir.row import Row
from pyflink.table.environment_settings import EnvironmentSettings
from pyflink.table.expression import Expression
from pyflink.table.schema import Schema
from pyflink.table.statement_set import StatementSet
from pyflink.table.table import GroupedTable, GroupWindowedTable, OverWindowedTable, Table
from pyflink.table.table_config import TableConfig
from pyflink.table.table_descriptor import FormatDescriptor, TableDescriptor
from pyflink.table.table_environment import StreamTableEnvironment, TableEnvironment
from pyflink.table.table_result import TableResult
from pyflink.table.types import DataTypes
from pyflink.table.udf import FunctionContext, ScalarFunction, TableFunction

__all__ = [
    "DataTypes",
    "EnvironmentSettings",
    "Expression",
    "FormatDescriptor",
    "FunctionContext",
    "GroupWindowedTable",
    "GroupedTable",
    "OverWindowedTable",
    "Row",
    "ScalarFunction",
    "Schema",
    "StatementSet",
    "StreamTableEnvironment",
    "Table",
    "TableConfig",
    "TableDescriptor",
    "TableEnvironment",
    "TableFunction",
    "TableResult",
]
