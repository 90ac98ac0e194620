"""The Table API. Each operation puts a SELECT around the query so far."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import NoReturn

from pyflink._pgweir import ending, recording
from pyflink._pgweir.refusal import Api, refuse
from pyflink._pgweir.scope import Column, Scope
from pyflink._pgweir.sql import Sql, compose, quote_name, quote_path
from pyflink.table.expression import Expression, Node, column, expand_all, render_all, template
from pyflink.table.expressions import col
from pyflink.table.schema import ResolvedSchema, Schema
from pyflink.table.table_descriptor import TableDescriptor
from pyflink.table.table_result import TableResult, refuse_reading
from pyflink.table.udf import UserFunction
from pyflink.table.window import GroupWindow, OverWindow, require_expressions

NO_PLAN = "pgweir check prints the plan of a job."


def _name_of(field: Expression, position: int) -> str:
    return field._node.names[0] if field._node.names else f"_c{position}"


def _select_list(fields: Sequence[Expression], scope: Scope) -> str:
    items = []
    for position, field in enumerate(expand_all(require_expressions(*fields), scope)):
        sql = field._node.render(scope)
        name = quote_name(_name_of(field, position))
        items.append(sql if sql == name else f"{sql} AS {name}")
    return "SELECT " + ", ".join(items)


class Table(Api):
    def __init__(self, query: Sql, path: str | None = None) -> None:
        self._query = query
        self._path = path  # set if the query is all of a table or a view
        self._scope = Scope(columns=lambda: self._columns)

    @staticmethod
    def _named(path: str) -> Table:
        return Table(compose(f"SELECT * FROM {path}"), path)

    @functools.cached_property
    def _columns(self) -> list[Column]:
        if self._path:
            question = compose(f"CREATE TABLE pgweir_described LIKE {self._path}")
        else:
            question = compose("CREATE VIEW pgweir_described AS", self._query)
        found = recording.columns_of(question)
        return [Column(each["name"], each["type"], tuple(field["name"] for field in each["fields"])) for each in found]

    def _names(self) -> list[str]:
        return [each.name for each in self._columns]

    def _after(self, keyword: str, alias: str = "") -> Sql:
        """Spells the table after FROM or JOIN."""
        if self._path:
            return compose(f"{keyword} {self._path}{alias}")
        return compose(f"{keyword} (", self._query.indented(), f"){alias}")

    def _from(self) -> Sql:
        return self._after("FROM")

    def __str__(self) -> str:
        """Returns a name by which SQL can read the table."""
        if self._path is None:
            name = quote_name(recording.fresh_name("unnamed_table"))
            recording.record(compose(f"CREATE TEMPORARY VIEW {name} AS", self._query))
            self._path = name
        return self._path

    def __getattr__(self, name: str) -> Expression:
        if name.startswith("__") or (name.startswith("_") and name not in self._names()):
            raise AttributeError(name)
        if name not in self._names():
            refuse(f"{name} is neither a supported method of Table nor a column; the columns are {', '.join(self._names())}")
        return column(name)

    def __getitem__(self, name: str) -> Expression:
        return column(name)

    # Columns and rows

    def select(self, *fields: Expression) -> Table:
        return Table(compose(_select_list(fields, self._scope), self._from()))

    def where(self, predicate: Expression) -> Table:
        (condition,) = render_all(require_expressions(predicate), self._scope)
        return Table(compose("SELECT *", self._from(), f"WHERE {condition}"))

    def filter(self, predicate: Expression) -> Table:
        return self.where(predicate)

    def distinct(self) -> Table:
        return Table(compose("SELECT DISTINCT *", self._from()))

    def alias(self, field: str, *fields: str) -> Table:
        names = self._names()
        aliases = [field, *fields]
        if len(aliases) > len(names):
            refuse(f"there are {len(aliases)} names here for {len(names)} columns")
        return self.select(*(column(name).alias(alias) for name, alias in zip(names, aliases + names[len(aliases) :])))

    def add_columns(self, *fields: Expression) -> Table:
        return self.select(col("*"), *fields)

    def add_or_replace_columns(self, *fields: Expression) -> Table:
        by_name = {name: column(name) for name in self._names()}
        for field in expand_all(require_expressions(*fields), self._scope):
            by_name[_name_of(field, len(by_name))] = field
        return self.select(*by_name.values())

    def _by_column(self, fields: Sequence[Expression]) -> dict[str | None, Expression]:
        by_column = {field._node.column: field for field in expand_all(require_expressions(*fields), self._scope)}
        for name in by_column.keys() - set(self._names()):
            refuse(f"unknown column {name or 'expression'}; the columns are {', '.join(self._names())}")
        return by_column

    def rename_columns(self, *fields: Expression) -> Table:
        renamed = self._by_column(fields)
        return self.select(*(renamed.get(name, column(name)) for name in self._names()))

    def drop_columns(self, *fields: Expression) -> Table:
        dropped = self._by_column(fields)
        return self.select(*(column(name) for name in self._names() if name not in dropped))

    def order_by(self, *fields: Expression) -> Table:
        return _SortedTable(self, "ORDER BY " + ", ".join(render_all(require_expressions(*fields), self._scope)))

    def limit(self, fetch: int, offset: int = 0) -> Table:
        return _SortedTable(self, "").limit(fetch, offset)

    def fetch(self, fetch: int) -> Table:
        return self.limit(fetch)

    def offset(self, offset: int) -> Table:
        return _SortedTable(self, "").offset(offset)

    # Aggregation

    def group_by(self, *fields: Expression) -> GroupedTable:
        return GroupedTable(self, fields, self._scope)

    def window(self, window: GroupWindow) -> GroupWindowedTable:
        return GroupWindowedTable(self, dataclasses.replace(self._scope, windows={window._alias: window._resolve(self._scope)}))

    def over_window(self, *over_windows: OverWindow) -> OverWindowedTable:
        windows = {window._alias: window._render(self._scope) for window in over_windows}
        return OverWindowedTable(self, dataclasses.replace(self._scope, over_windows=windows))

    # Joins

    def _join(self, kind: str, right: Table, predicate: Expression) -> Table:
        columns = _joined_columns(self, right)
        (condition,) = render_all(require_expressions(predicate), Scope(columns=lambda: columns))
        joined = Table(compose("SELECT *", self._after("FROM", " AS l"), right._after(kind, " AS r"), f"ON {condition}"))
        joined._columns = columns
        return joined

    def join(self, right: Table, join_predicate: Expression | None = None) -> Table:
        return _JoinWithoutCondition(self, right) if join_predicate is None else self._join("JOIN", right, join_predicate)

    def left_outer_join(self, right: Table, join_predicate: Expression | None = None) -> Table:
        return self._join("LEFT JOIN", right, template("TRUE") if join_predicate is None else join_predicate)

    def right_outer_join(self, right: Table, join_predicate: Expression) -> Table:
        return self._join("RIGHT JOIN", right, join_predicate)

    def full_outer_join(self, right: Table, join_predicate: Expression) -> Table:
        return self._join("FULL JOIN", right, join_predicate)

    # Functions of whole rows, and table functions

    def _called(self, function: Expression | UserFunction) -> Node:
        """Returns a call. A function that is named without arguments is given the row."""
        if isinstance(function, Expression):
            return function._node
        row = ", ".join(map(quote_name, self._names()))
        row_type = self.get_schema().to_row_data_type()
        return function(Expression(Node(lambda scope: f"CAST(ROW({row}) AS {row_type})")))._node

    def _lateral(self, select: str, kind: str, call: Node) -> Table:
        names = f"({', '.join(map(quote_name, call.names))})" if call.names else ""
        return Table(compose(select, self._from(), f"{kind} LATERAL TABLE({call.render(self._scope)}) AS f{names} ON TRUE"))

    def join_lateral(self, table_function_call: Expression | UserFunction, join_predicate: Expression | None = None) -> Table:
        joined = self._lateral("SELECT *", "JOIN", self._called(table_function_call))
        return joined if join_predicate is None else joined.where(join_predicate)

    def left_outer_join_lateral(self, table_function_call: Expression | UserFunction, join_predicate: object = None) -> Table:
        if join_predicate is not None and str(join_predicate).upper() != "TRUE":
            refuse("a left_outer_join_lateral takes no condition but TRUE, as in Flink")
        return self._lateral("SELECT *", "LEFT JOIN", self._called(table_function_call))

    def flat_map(self, func: Expression | UserFunction) -> Table:
        return self._lateral("SELECT f.*", "JOIN", self._called(func))

    def map(self, func: Expression | UserFunction) -> Table:
        call = self._called(func)
        result = self.select(Expression(call).alias("_c0"))
        if call.result_names:
            result = result.select(*(column("_c0").get(name).alias(name) for name in call.result_names))
        return result.alias(*call.names) if call.names else result

    # Sets

    def _combine(self, operation: str, right: Table) -> Table:
        return Table(compose("SELECT *", self._from(), operation, "SELECT *", right._from()))

    def union_all(self, right: Table) -> Table:
        return self._combine("UNION ALL", right)

    def union(self, right: Table) -> Table:
        return self._combine("UNION", right)

    def intersect(self, right: Table) -> Table:
        return self._combine("INTERSECT", right)

    def intersect_all(self, right: Table) -> Table:
        return self._combine("INTERSECT ALL", right)

    def minus(self, right: Table) -> Table:
        return self._combine("EXCEPT", right)

    def minus_all(self, right: Table) -> Table:
        return self._combine("EXCEPT ALL", right)

    # Results

    def get_schema(self) -> ResolvedSchema:
        return ResolvedSchema(self._columns)

    get_resolved_schema = get_schema

    def print_schema(self) -> None:
        print(self.get_schema())

    def explain(self, *extra_details: object) -> str:
        return NO_PLAN

    def insert_into(self, table_path_or_descriptor: str | TableDescriptor, overwrite: bool = False) -> TablePipeline:
        if isinstance(table_path_or_descriptor, str):
            target = quote_path(table_path_or_descriptor)
        else:
            target = table_path_or_descriptor._declare_unnamed(Schema().from_resolved_schema(self.get_schema()))
        return TablePipeline(compose(f"INSERT {'OVERWRITE' if overwrite else 'INTO'} {target}", self._query))

    def execute_insert(self, table_path_or_descriptor: str | TableDescriptor, overwrite: bool = False) -> TableResult:
        return self.insert_into(table_path_or_descriptor, overwrite).execute()

    def execute(self) -> TableResult:
        ending.submit(self._query)
        return TableResult(is_submitted=True)

    def to_pandas(self) -> NoReturn:
        refuse_reading("Table.to_pandas")


def _joined_columns(left: Table, right: Table) -> list[Column]:
    shared = [name for name in left._names() if name in right._names()]
    if shared:
        refuse(f"both sides of the join have {', '.join(shared)}; give one side's other names with rename_columns")
    return left._columns + right._columns


class _JoinWithoutCondition(Table):
    """An inner join that takes its condition from the where that follows."""

    def __init__(self, left: Table, right: Table) -> None:
        super().__init__(compose("SELECT *", left._after("FROM", " AS l"), right._after("CROSS JOIN", " AS r")))
        self._columns = _joined_columns(left, right)
        self._left = left
        self._right = right

    def where(self, predicate: Expression) -> Table:
        return self._left.join(self._right, predicate)


class _SortedTable(Table):
    """A table whose ORDER BY, OFFSET and LIMIT, given one after another, must stand in one SELECT."""

    def __init__(self, unsorted: Table, order: str, offset: int = 0) -> None:
        super().__init__(compose("SELECT *", unsorted._from(), order, f"OFFSET {offset} ROWS" if offset else ""))
        self._unsorted = unsorted
        self._order = order
        self._offset = offset

    def offset(self, offset: int) -> Table:
        return _SortedTable(self._unsorted, self._order, offset)

    def limit(self, fetch: int, offset: int = 0) -> Table:
        skipped = offset or self._offset
        limit = f"LIMIT {fetch} OFFSET {skipped}" if skipped else f"LIMIT {fetch}"
        return Table(compose("SELECT *", self._unsorted._from(), self._order, limit))


class GroupedTable(Api):
    def __init__(self, table: Table, fields: Sequence[Expression], scope: Scope) -> None:
        keys = []
        aliases = {}
        for field in expand_all(require_expressions(*fields), scope):
            window = scope.windows.get(field._node.column or "")
            keys.append(f"{window.function}({window.arguments})" if window else field._node.render(scope))
            if field._node.names and not window:
                aliases[field._node.names[0]] = keys[-1]
        if scope.windows and not any(field._node.column in scope.windows for field in fields):
            refuse("group_by must name the alias of the window, as in group_by(col('w'), col('key'))")
        self._table = table
        self._group_by = compose("GROUP BY " + ", ".join(keys) if keys else "")
        self._scope = dataclasses.replace(scope, keys=aliases)

    def select(self, *fields: Expression) -> Table:
        return Table(compose(_select_list(fields, self._scope), self._table._from(), self._group_by))


class GroupWindowedTable(Api):
    def __init__(self, table: Table, scope: Scope) -> None:
        self._table = table
        self._scope = scope

    def group_by(self, *fields: Expression) -> GroupedTable:
        return GroupedTable(self._table, fields, self._scope)


class OverWindowedTable(Api):
    def __init__(self, table: Table, scope: Scope) -> None:
        self._table = table
        self._scope = scope

    def select(self, *fields: Expression) -> Table:
        return Table(compose(_select_list(fields, self._scope), self._table._from()))


class TablePipeline(Api):
    def __init__(self, insert: Sql) -> None:
        self._insert = insert

    def execute(self) -> TableResult:
        ending.submit(self._insert)
        return TableResult(is_submitted=True)

    def explain(self, *extra_details: object) -> str:
        return NO_PLAN
