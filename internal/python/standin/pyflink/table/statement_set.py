"""Several INSERTs that are submitted together."""

from __future__ import annotations

from pyflink._pgweir import ending
from pyflink._pgweir.refusal import Api
from pyflink._pgweir.sql import Sql, compose, written
from pyflink.table.table import NO_PLAN, Table, TablePipeline
from pyflink.table.table_descriptor import TableDescriptor
from pyflink.table.table_result import TableResult


class StatementSet(Api):
    def __init__(self) -> None:
        self._inserts: list[Sql] = []

    def add(self, table_pipeline: TablePipeline) -> StatementSet:
        self._inserts.append(table_pipeline._insert)
        return self

    def add_insert(self, target_path_or_descriptor: str | TableDescriptor, table: Table, overwrite: bool = False) -> StatementSet:
        return self.add(table.insert_into(target_path_or_descriptor, overwrite))

    def add_insert_sql(self, stmt: str) -> StatementSet:
        self._inserts.append(written(stmt))
        return self

    def execute(self) -> TableResult:
        inserts = [insert.followed_by(";") for insert in self._inserts]
        self._inserts = []
        ending.submit(compose("EXECUTE STATEMENT SET BEGIN", *inserts, "END"))
        return TableResult(is_submitted=True)

    def attach_as_datastream(self) -> None:
        self.execute()

    def explain(self, *extra_details: object) -> str:
        return NO_PLAN
