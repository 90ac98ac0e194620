"""Answers pgweir's calls of the script's functions, a batch of rows at a time."""

from __future__ import annotations

import contextlib
import importlib
import itertools
import signal
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pyflink._pgweir import channel, places, values
from pyflink._pgweir.row import Row

# A reply may cover only the first rows of its batch. It is sent after this long, so that pgweir's
# timeout bounds one call and not a whole batch, and is cut to this size.
_REPLY_SECONDS = 0.1
_REPLY_BYTES = 4 << 20
_MOST_ROWS = 100_000  # from one call of a table function


@dataclass
class Function:
    declaration: str  # its CREATE FUNCTION
    evaluate: Callable[..., Any]
    open: Callable[[], None]
    close: Callable[[], None]
    is_table: bool
    takes_series: bool  # it is given a pandas Series for each argument
    is_open: bool = False


functions: dict[str, Function] = {}  # by name, in lower case


def declarations() -> list[str]:
    return [function.declaration for function in functions.values()]


def serve() -> None:
    if threading.current_thread() is threading.main_thread():
        # These signals reach pgweir too, which still has calls to make for its last commit.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    while (request := channel.receive()) is not None:
        channel.send(_answer(request))
    for function in functions.values():
        if function.is_open:
            with contextlib.suppress(Exception):
                function.close()


def _reason(error: BaseException) -> str:
    if isinstance(error, values.UnfitResultError):
        return str(error)
    file, line = places.raised_at(error)
    return f"{file}:{line}: {places.describe(error)}" if line else places.describe(error)


def _answer(request: Mapping[str, Any]) -> bytes:
    function = functions[request["function"]]
    if not function.is_open:
        try:
            function.open()
        except Exception as error:
            return channel.encode({"unready": _reason(error)})
        function.is_open = True
    call = _row_caller(function, request["parameters"])
    write = values.writer(request["result"])
    rows = request["rows"]
    if function.takes_series and len(rows) > 1:
        # If the batch fails, calling it a row at a time finds the rows that are to blame.
        with contextlib.suppress(Exception):
            readers = [values.reader(parameter) for parameter in request["parameters"]]
            arguments = [[read(value) for read, value in zip(readers, row)] for row in rows]
            return _reply([write(result) for result in _call_with_series(function, arguments)], {})
    results: list[object] = []
    errors: dict[int, str] = {}
    deadline = time.monotonic() + _REPLY_SECONDS
    for row in rows:
        try:
            results.append(write(call(*row)))
        except (Exception, SystemExit) as error:
            errors[len(results)] = _reason(error)
            results.append(None)
        if time.monotonic() > deadline:
            break
    return _reply(results, errors)


def _reply(results: list[object], errors: dict[int, str]) -> bytes:
    while True:
        encoded = channel.encode({"results": results, "errors": errors})
        if len(encoded) <= _REPLY_BYTES:
            return encoded
        if len(results) > 1:
            results = results[: max(1, len(results) * _REPLY_BYTES // len(encoded) // 2)]
        elif len(encoded) <= 4 * _REPLY_BYTES:
            return encoded
        else:
            return _reply([None], {0: "the result is longer than 16 MB"})


def _row_caller(function: Function, parameters: list[values.Type]) -> Callable[..., object]:
    """Returns what calls a function with one row of a message."""

    def call_table(*arguments: object) -> list[object]:
        return _rows_of(function.evaluate(*arguments))

    def call_series(*arguments: object) -> object:
        return _call_with_series(function, [list(arguments)])[0]

    call = call_table if function.is_table else call_series if function.takes_series else function.evaluate
    if all(map(values.is_read_as_it_is, parameters)):
        return call
    readers = [values.reader(parameter) for parameter in parameters]
    return lambda *row: call(*[read(value) for read, value in zip(readers, row)])


def _rows_of(result: object) -> list[object]:
    """Lists what a table function has returned or yielded: rows, or the values of its one column."""
    if result is None:
        return []
    is_one_row = isinstance(result, (tuple, Row, str, bytes)) or not isinstance(result, Iterable)
    rows = list(itertools.islice(result, _MOST_ROWS + 1)) if isinstance(result, Iterable) and not is_one_row else [result]
    if len(rows) > _MOST_ROWS:
        raise values.UnfitResultError(f"it gave more than {_MOST_ROWS} rows for one call")
    return [row if isinstance(row, (tuple, Row)) else (row,) for row in rows]


def _call_with_series(function: Function, rows: list[list[object]]) -> list[object]:
    pandas = importlib.import_module("pandas")

    def series_of(column: tuple[Any, ...]) -> object:
        if isinstance(column[0], Row):
            return pandas.DataFrame([row.as_dict() for row in column])
        return pandas.Series(column)

    def plain(value: object) -> object:
        return None if pandas.isna(value) is True else value

    result = function.evaluate(*map(series_of, zip(*rows)))
    if len(result) != len(rows):
        raise values.UnfitResultError(f"it returned {len(result)} values for {len(rows)} rows")
    if isinstance(result, pandas.DataFrame):
        return [tuple(map(plain, row)) for row in result.convert_dtypes().itertuples(index=False)]
    # A NULL makes pandas hold integers as floats, which convert_dtypes undoes.
    return [plain(value) for value in pandas.Series(result).convert_dtypes().tolist()]
