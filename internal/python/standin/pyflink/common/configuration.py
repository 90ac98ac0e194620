"""Settings. Those of a configuration that belongs to an environment become SET statements."""

from __future__ import annotations

from pyflink._pgweir import recording
from pyflink._pgweir.refusal import Api
from pyflink._pgweir.sql import Sql, compose, quote_option


class Configuration(Api):
    def __init__(self, other: Configuration | None = None) -> None:
        self._values: dict[str, object] = {}
        self._statements: dict[str, Sql] = {}
        self._is_in_force = False
        if other is not None:
            self.add_all(other)

    @staticmethod
    def _in_force() -> Configuration:
        configuration = Configuration()
        configuration._is_in_force = True
        return configuration

    def _put(self, key: str, value: object, statement: Sql) -> None:
        self._values[key] = value
        self._statements[key] = statement
        if self._is_in_force:
            recording.settings[key] = value
            recording.record(statement)

    def set_string(self, key: str, value: object) -> Configuration:
        self._put(key, value, compose("SET " + quote_option(key, value)))
        return self

    def get_string(self, key: str, default_value: object = None) -> object:
        return self._values.get(key, default_value)

    set_integer = set_boolean = set_float = set_string
    get_integer = get_boolean = get_float = get_string

    def add_all(self, other: Configuration) -> Configuration:
        for key, value in other._values.items():
            self._put(key, value, other._statements[key])
        return self

    def contains_key(self, key: str) -> bool:
        return key in self._values

    def key_set(self) -> set[str]:
        return set(self._values)

    def to_dict(self) -> dict[str, object]:
        return dict(self._values)
