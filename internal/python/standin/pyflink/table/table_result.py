"""What submitting returns. The job has not started yet, so there is nothing to learn from it but where the script waits."""

from __future__ import annotations

from typing import NoReturn

from pyflink._pgweir import ending
from pyflink._pgweir.refusal import Api, refuse


def refuse_reading(method: str) -> NoReturn:
    refuse(f"{method} is not supported, since the script ends before its job starts; INSERT the rows into a table, and read that")


class _Future(Api):
    def __init__(self, value: str) -> None:
        self._value = value

    def result(self, timeout: object = None) -> str:
        ending.wait()
        return self._value

    def done(self) -> bool:
        ending.wait()
        return True

    def __str__(self) -> str:
        return self._value


class JobClient(Api):
    def get_job_id(self) -> str:
        return "pgweir"

    def get_job_status(self) -> _Future:
        return _Future("RUNNING")

    def get_job_execution_result(self, user_class_loader: object = None) -> _Future:
        return _Future("FINISHED")


class TableResult(Api):
    def __init__(self, is_submitted: bool) -> None:
        self._is_submitted = is_submitted

    def wait(self, timeout_ms: int | None = None) -> None:
        if self._is_submitted:
            ending.wait()

    def print(self) -> None:
        self.wait()

    def get_job_client(self) -> JobClient | None:
        return JobClient() if self._is_submitted else None

    def get_result_kind(self) -> str:
        return "SUCCESS"

    def collect(self) -> NoReturn:
        refuse_reading("TableResult.collect")
