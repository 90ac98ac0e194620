"""What a table environment starts with."""

from __future__ import annotations

from pyflink._pgweir.refusal import Api
from pyflink.common.configuration import Configuration


class _Builder(Api):
    def __init__(self) -> None:
        self._configuration = Configuration()

    def in_streaming_mode(self) -> _Builder:
        return self

    def in_batch_mode(self) -> _Builder:
        self._configuration.set_string("execution.runtime-mode", "batch")
        return self

    def with_configuration(self, config: Configuration) -> _Builder:
        self._configuration.add_all(config)
        return self

    def with_built_in_catalog_name(self, built_in_catalog_name: str) -> _Builder:
        return self

    def with_built_in_database_name(self, built_in_database_name: str) -> _Builder:
        return self

    use_blink_planner = use_any_planner = in_streaming_mode

    def build(self) -> EnvironmentSettings:
        return EnvironmentSettings(Configuration(self._configuration))


class EnvironmentSettings(Api):
    Builder = _Builder

    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration

    @staticmethod
    def new_instance() -> _Builder:
        return _Builder()

    @staticmethod
    def in_streaming_mode() -> EnvironmentSettings:
        return _Builder().build()

    @staticmethod
    def in_batch_mode() -> EnvironmentSettings:
        return _Builder().in_batch_mode().build()

    @staticmethod
    def from_configuration(config: Configuration) -> EnvironmentSettings:
        return _Builder().with_configuration(config).build()

    def get_configuration(self) -> Configuration:
        return self._configuration
