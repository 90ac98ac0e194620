"""Where a script declares its tables and submits its queries."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterable, Sequence
from typing import NoReturn

from pyflink._pgweir import ending, recording
from pyflink._pgweir.elements import values_query
from pyflink._pgweir.refusal import Api, refuse
from pyflink._pgweir.sql import compose, quote_name, quote_path, written
from pyflink._pgweir.unsupported import Inert, refuse_data_stream
from pyflink.common.configuration import Configuration
from pyflink.table import udf
from pyflink.table.environment_settings import EnvironmentSettings
from pyflink.table.statement_set import StatementSet
from pyflink.table.table import NO_PLAN, Table
from pyflink.table.table_config import TableConfig
from pyflink.table.table_descriptor import TableDescriptor
from pyflink.table.table_result import TableResult
from pyflink.table.types import DataType

_COMMENT_OR_STRING = re.compile(r"--[^\n]*|/\*.*?\*/|'[^']*'|`[^`]*`", re.DOTALL)
_SUBMITS = re.compile(
    r"(?:^|;)\s*(?:INSERT|SELECT|WITH|VALUES|EXECUTE|BEGIN|STATEMENT|\()|\bTABLE\b[^;]*\)\s*AS\s*\(?\s*(?:SELECT|WITH)\b",
    re.IGNORECASE,
)
_ONLY_SHOWS = re.compile(r"\s*(SHOW|DESCRIBE|DESC|EXPLAIN)\b", re.IGNORECASE)
_DECLARATION = re.compile(
    r"\s*(CREATE|DROP)\s[\w\s]*?\b(?:TABLE|VIEW)\s+(?:IF\s+(?:NOT\s+)?EXISTS\s+)?(`[^`]+`|\w+)", re.IGNORECASE
)
_PYTHON_FUNCTION = re.compile(
    r"\s*CREATE\s+(?:TEMPORARY\s+)?(SYSTEM\s+)?FUNCTION\s+(?:IF\s+NOT\s+EXISTS\s+)?`?(\w+)`?"
    r"\s+AS\s+'([\w.]+)\.(\w+)'\s+LANGUAGE\s+PYTHON[\s;]*",
    re.IGNORECASE,
)


class TableEnvironment(Api):
    def __init__(self, settings: EnvironmentSettings | Configuration | None) -> None:
        self._config = TableConfig()
        if settings is not None:
            self._config.add_configuration(settings if isinstance(settings, Configuration) else settings.get_configuration())

    @staticmethod
    def create(environment_settings: EnvironmentSettings | Configuration | None = None) -> TableEnvironment:
        return TableEnvironment(environment_settings)

    def get_config(self) -> TableConfig:
        return self._config

    # SQL

    def execute_sql(self, stmt: str) -> TableResult:
        words = _COMMENT_OR_STRING.sub(" ", stmt)
        if function := _PYTHON_FUNCTION.fullmatch(stmt):
            system, name, module, attribute = function.groups()
            udf.register(name, getattr(importlib.import_module(module), attribute), is_system=bool(system))
        elif shows := _ONLY_SHOWS.match(words):
            recording.note(f"{shows[1].upper()} is skipped")
        elif _SUBMITS.search(words):
            ending.submit(written(stmt))
            return TableResult(is_submitted=True)
        else:
            recording.record(written(stmt))
        return TableResult(is_submitted=False)

    def sql_query(self, query: str) -> Table:
        return Table(written(query))

    def explain_sql(self, stmt: str, *extra_details: object) -> str:
        return NO_PLAN

    def create_statement_set(self) -> StatementSet:
        return StatementSet()

    def execute(self, job_name: str | None = None) -> None:
        ending.wait()

    # Tables and views

    def from_path(self, path: str) -> Table:
        return Table._named(quote_path(path))

    def from_descriptor(self, descriptor: TableDescriptor) -> Table:
        return Table._named(descriptor._declare_unnamed())

    def from_elements(
        self, elements: Iterable[object], schema: DataType | Sequence[str] | None = None, verify_schema: bool = True
    ) -> Table:
        return Table(values_query(elements, schema))

    def create_table(self, path: str, descriptor: TableDescriptor, ignoreIfExists: bool = False) -> None:
        descriptor._declare(f"CREATE TABLE {_if_not_exists(ignoreIfExists)}{quote_path(path)}")

    def create_temporary_table(self, path: str, descriptor: TableDescriptor, ignoreIfExists: bool = False) -> None:
        descriptor._declare(f"CREATE TEMPORARY TABLE {_if_not_exists(ignoreIfExists)}{quote_path(path)}")

    def create_view(self, view_path: str, table: Table, ignore_if_exists: bool = False) -> None:
        recording.record(compose(f"CREATE VIEW {_if_not_exists(ignore_if_exists)}{quote_path(view_path)} AS", table._query))

    def create_temporary_view(self, view_path: str, table_or_data_stream: Table) -> None:
        recording.record(compose(f"CREATE TEMPORARY VIEW {quote_path(view_path)} AS", table_or_data_stream._query))

    def drop_table(self, table_path: str, ignore_if_not_exists: bool = True) -> bool:
        recording.record(compose(f"DROP TABLE IF EXISTS {quote_path(table_path)}"))
        return True

    def drop_view(self, view_path: str, ignore_if_not_exists: bool = True) -> bool:
        recording.record(compose(f"DROP VIEW IF EXISTS {quote_path(view_path)}"))
        return True

    drop_temporary_table = drop_table
    drop_temporary_view = drop_view
    register_table = create_temporary_view
    scan = from_path

    def list_tables(self) -> list[str]:
        """Lists the names of the tables and views, as far as a look at the statements' first words tells."""
        names: set[str] = set()
        for statement in recording.statements:
            if match := _DECLARATION.match(statement.text()):
                name = match[2].strip("`")
                names = names | {name} if match[1].upper() == "CREATE" else names - {name}
        return sorted(names)

    def use_catalog(self, catalog_name: str) -> None:
        recording.record(compose(f"USE CATALOG {quote_name(catalog_name)}"))

    def use_database(self, database_name: str) -> None:
        recording.record(compose(f"USE {quote_name(database_name)}"))

    # Functions

    def create_temporary_function(self, path: str, function: object) -> None:
        udf.register(path, function, is_system=False)

    def create_temporary_system_function(self, name: str, function: object) -> None:
        udf.register(name, function, is_system=True)

    register_function = create_temporary_system_function

    def create_java_function(self, *args: object, **kwargs: object) -> NoReturn:
        refuse("Java functions are not supported; write the function with udf, or in Postgres")

    create_java_temporary_function = create_java_temporary_system_function = create_java_function

    def add_python_file(self, file_path: str) -> None:
        udf.add_import_path(file_path)

    set_python_requirements = add_python_archive = Inert()


def _if_not_exists(wanted: bool) -> str:
    return "IF NOT EXISTS " if wanted else ""


class StreamTableEnvironment(TableEnvironment):
    @staticmethod
    def create(  # type: ignore[override]
        stream_execution_environment: object = None, environment_settings: EnvironmentSettings | None = None
    ) -> StreamTableEnvironment:
        return StreamTableEnvironment(environment_settings)

    def __getattr__(self, name: str) -> object:
        if name.endswith("_stream"):
            refuse_data_stream(f"StreamTableEnvironment.{name}")
        return super().__getattr__(name)
