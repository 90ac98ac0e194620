"""Functions written in Python. Each is declared to pgweir by a CREATE FUNCTION, and run by the worker."""

from __future__ import annotations

import copy
import dataclasses
import functools
import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, Union

from pyflink._pgweir import recording, refusal, worker
from pyflink._pgweir.refusal import Api, refuse
from pyflink._pgweir.scope import Scope
from pyflink._pgweir.sql import compose, quote_name, quote_text
from pyflink._pgweir.unsupported import Inert
from pyflink.table.expression import Expression, Node, render_all
from pyflink.table.types import DataType, DataTypes, Field, as_type

_Types = Union[DataType, str, Sequence[Union[DataType, str]], None]


class FunctionContext:
    def get_metric_group(self) -> Inert:
        return Inert()

    def get_job_parameter(self, key: str, default_value: str) -> str:
        parameters = str(recording.settings.get("pipeline.global-job-parameters", ""))
        pairs = (pair.partition(":") for pair in parameters.strip("{}").split(","))
        return {name.strip(): value.strip() for name, _, value in pairs}.get(key, default_value)


class UserDefinedFunction:
    def open(self, function_context: FunctionContext) -> None:
        """Is called before the first row, in each worker that is started."""

    def close(self) -> None:
        """Is called when pgweir stops in good order."""

    def is_deterministic(self) -> bool:
        return True

    def eval(self, *args: Any) -> Any:
        raise NotImplementedError


class ScalarFunction(UserDefinedFunction):
    pass


class TableFunction(UserDefinedFunction):
    pass


class UserFunction(Api):
    """What udf and udtf return."""

    def __init__(self, code: object, result: DataType, is_table: bool, deterministic: bool | None, name: str | None) -> None:
        is_uninstantiated = isinstance(code, type) and issubclass(code, UserDefinedFunction)
        if is_uninstantiated or not (callable(code) or isinstance(code, UserDefinedFunction)):
            refuse("a user function is a Python function, or an instance of a ScalarFunction or TableFunction")
        self._code: Any = code
        self._result = result
        self._is_table = is_table
        self._takes_series = False
        self._is_deterministic = deterministic is not False and getattr(code, "is_deterministic", lambda: True)()
        self._label = name or getattr(code, "__name__", type(code).__name__)
        self._aliases: tuple[str, ...] = ()
        self._inline_names: list[str] = []  # its name in SQL once it has been used; shared with the copies made by alias

    def alias(self, *alias_names: str) -> UserFunction:
        aliased = copy.copy(self)
        aliased._aliases = alias_names
        return aliased

    def __call__(self, *args: object) -> Expression:
        if refusal.handed_over:
            refuse(f"{self._label} is a udf, which makes an expression; to call it from another, keep the plain function too")
        if not self._inline_names:
            # The prefix keeps it apart from the built-in functions.
            self._inline_names.append(recording.fresh_name("py_" + re.sub(r"\W", "", self._label)))
            self._declare(self._inline_names[0], is_system=False)
        return self._call(self._inline_names[0], args)

    def _call(self, name: str, args: tuple[object, ...]) -> Expression:
        def render(scope: Scope) -> str:
            return f"{quote_name(name)}({', '.join(render_all(args, scope))})"

        is_text = self._result.sql == "STRING"
        return Expression(
            Node(render, self._aliases, is_text=lambda scope: is_text, result_names=tuple(self._result.field_names()))
        )

    def _declare(self, name: str, is_system: bool) -> None:
        if name.lower() in worker.functions:
            refuse(f"there are two functions named {name}; rename one")
        # A table function's columns are spelled as a ROW's fields are.
        result = "TABLE" + self._result.sql[len("ROW") :] if self._is_table else self._result.sql
        declaration = (
            f"CREATE TEMPORARY {'SYSTEM ' if is_system else ''}FUNCTION {quote_name(name)} RETURNS {result}"
            f"{'' if self._is_deterministic else ' NOT DETERMINISTIC'} AS {quote_text(sys.argv[0])} LANGUAGE PYTHON"
        )
        code = self._code
        has_methods = isinstance(code, UserDefinedFunction)
        worker.functions[name.lower()] = worker.Function(
            declaration=declaration,
            evaluate=code.eval if has_methods else code,
            open=(lambda: code.open(FunctionContext())) if has_methods else lambda: None,
            close=code.close if has_methods else lambda: None,
            is_table=self._is_table,
            takes_series=self._takes_series,
        )
        recording.record(compose(declaration))


# The functions that the script has given names in SQL, by those names in lower case.
registered: dict[str, UserFunction] = {}


def register(name: str, function: object, is_system: bool) -> None:
    if not isinstance(function, UserFunction):
        refuse(f"{name} must be made with udf or udtf, which give its result's type")
    function._declare(name, is_system)
    registered[name.lower()] = function


def add_import_path(file_path: str) -> None:
    """Makes a module, a folder or an archive importable, as add_python_file does on Flink's workers."""
    path = os.path.abspath(file_path.removeprefix("file://"))
    sys.path.append(os.path.dirname(path) if path.endswith(".py") else path)


def _with_named_fields(data_type: DataType) -> DataType:
    """Finds the names of the fields of a ROW that was given as text."""
    if data_type.fields or not re.match(r"ROW\s*[<(]", data_type.sql, re.IGNORECASE):
        return data_type
    (described,) = recording.columns_of(compose(f"CREATE TABLE pgweir_described (result {data_type.sql})"))
    fields = tuple(Field(field["name"], DataType(field["type"])) for field in described["fields"])
    return dataclasses.replace(DataTypes.ROW(fields), is_nullable=data_type.is_nullable)


def udf(
    f: object = None,
    input_types: _Types = None,
    result_type: DataType | str | None = None,
    deterministic: bool | None = None,
    name: str | None = None,
    func_type: str = "general",
    udf_type: str | None = None,
) -> UserFunction | Callable[[object], object]:
    if f is None:
        return functools.partial(
            udf, result_type=result_type, deterministic=deterministic, name=name, func_type=udf_type or func_type
        )
    if result_type is None:
        refuse("a udf needs a result_type")
    function = UserFunction(f, _with_named_fields(as_type(result_type)), False, deterministic, name)
    function._takes_series = (udf_type or func_type) == "pandas"
    return function


def udtf(
    f: object = None,
    input_types: _Types = None,
    result_types: _Types = None,
    deterministic: bool | None = None,
    name: str | None = None,
) -> UserFunction | Callable[[object], object]:
    if f is None:
        return functools.partial(udtf, result_types=result_types, deterministic=deterministic, name=name)
    if result_types is None:
        refuse("a udtf needs result_types")
    is_one = isinstance(result_types, (DataType, str))
    types = (
        [_with_named_fields(as_type(result_types))]
        if isinstance(result_types, (DataType, str))
        else [*map(as_type, result_types)]
    )
    fields = types[0].fields if is_one and types[0].fields else [Field(f"f{i}", each) for i, each in enumerate(types)]
    return UserFunction(f, DataTypes.ROW(fields), True, deterministic, name)


def udaf(*args: object, **kwargs: object) -> NoReturn:
    refuse("aggregate functions in Python (udaf, udtaf) are not supported; use a built-in aggregate, or give ARRAY_AGG to a udf")


udtaf = udaf
