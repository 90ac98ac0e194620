"""The settings of a table environment."""

from __future__ import annotations

import datetime

from pyflink._pgweir.refusal import Api
from pyflink._pgweir.unsupported import Inert
from pyflink.common.configuration import Configuration


class TableConfig(Api):
    def __init__(self) -> None:
        self._configuration = Configuration._in_force()

    def get_configuration(self) -> Configuration:
        return self._configuration

    def add_configuration(self, configuration: Configuration) -> None:
        self._configuration.add_all(configuration)

    def set(self, key: str, value: object) -> TableConfig:
        self._configuration.set_string(key, value)
        return self

    def get(self, key: str, default_value: object = None) -> object:
        return self._configuration.get_string(key, default_value)

    def set_local_timezone(self, timezone_id: str) -> None:
        self.set("table.local-time-zone", timezone_id)

    def get_local_timezone(self) -> object:
        return self.get("table.local-time-zone", "UTC")

    def set_idle_state_retention(self, duration: datetime.timedelta) -> None:
        self.set("table.exec.state.ttl", f"{duration // datetime.timedelta(milliseconds=1)} ms")

    def set_idle_state_retention_time(self, min_time: datetime.timedelta, max_time: datetime.timedelta) -> None:
        self.set_idle_state_retention(min_time)

    set_python_executable = set_max_generated_code_length = Inert()
