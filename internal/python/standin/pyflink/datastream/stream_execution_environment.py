"""The DataStream API's environment. Table jobs make one for its settings, and only that use is taken."""

from __future__ import annotations

from pyflink._pgweir import ending, recording
from pyflink._pgweir.refusal import Api
from pyflink._pgweir.unsupported import Inert, refuse_data_stream
from pyflink.common.configuration import Configuration
from pyflink.table.table_result import JobClient
from pyflink.table.udf import add_import_path

_SETTINGS = (
    "set_",
    "get_",
    "is_",
    "enable_",
    "disable_",
    "register_",
    "add_jars",
    "add_classpaths",
    "add_python_",
    "add_default_",
)


class StreamExecutionEnvironment(Api):
    @staticmethod
    def get_execution_environment(configuration: Configuration | None = None) -> StreamExecutionEnvironment:
        environment = StreamExecutionEnvironment()
        environment.configure(configuration or Configuration())
        return environment

    def configure(self, configuration: Configuration) -> None:
        Configuration._in_force().add_all(configuration)

    def get_parallelism(self) -> int:
        return 1

    def add_python_file(self, file_path: str) -> None:
        add_import_path(file_path)

    def execute_async(self, job_name: str | None = None) -> JobClient:
        if not recording.submissions:
            refuse_data_stream("StreamExecutionEnvironment.execute")
        return JobClient()

    def execute(self, job_name: str | None = None) -> Inert:
        self.execute_async(job_name)
        ending.wait()
        return Inert()

    def close(self) -> None:
        pass

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        if not name.startswith(_SETTINGS):
            refuse_data_stream(f"StreamExecutionEnvironment.{name}")
        if name.startswith(("get_", "is_")):
            return Inert()
        return lambda *args, **kwargs: self
