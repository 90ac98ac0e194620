"""Placeholders for the rest of PyFlink. Any name can be imported; using it has no effect, or is refused by name."""

from __future__ import annotations

import re
from types import ModuleType
from typing import NoReturn

from pyflink._pgweir.refusal import refuse

# These only tune Flink's runtime, or do nothing until they are given to a call that is refused.
_INERT = re.compile(
    r"Checkpoint|StateBackend|Restart|ExecutionMode|TimeCharacteristic|ExecutionConfig|MemorySize|SlotSharing"
    r"|WatermarkStrategy|TimestampAssigner|ExplainDetail|ExplainFormat|JobStatus"
)

# What to write in place of a part of the DataStream API; the first pattern that matches its name counts.
_SQL_FOR = {
    "Jdbc": "CREATE TABLE ... WITH ('connector' = 'jdbc', ...) and INSERT INTO it",
    "Sink|Producer|print": "CREATE TABLE ... WITH ('connector' = 'kafka' or 'jdbc', ...) and INSERT INTO it",
    "[Ss]ource|Consumer|Kafka|read_|socket": "CREATE TABLE ... WITH ('connector' = 'kafka', ...) and SELECT from it",
    "Schema": "CREATE TABLE ... WITH ('format' = 'json', ...)",
    "from_collection|from_elements|from_sequence": "SELECT ... FROM (VALUES ...), or t_env.from_elements",
    "Window|Trigger": "SELECT ... FROM TABLE(TUMBLE(...)) GROUP BY window_start, window_end, or HOP or SESSION",
    "": "INSERT INTO ... SELECT, with WHERE for filter, GROUP BY for key_by and reduce, and a udf for map",
}


def refuse_data_stream(name: str) -> NoReturn:
    sql = next(sql for pattern, sql in _SQL_FOR.items() if re.search(pattern, name))
    refuse(f"{name} belongs to the DataStream API, which is not supported; in t_env.execute_sql, write {sql}")


def _refuse_use(module: str, name: str) -> NoReturn:
    if module.startswith(("pyflink.datastream", "pyflink.common.serialization")):
        refuse_data_stream(name)
    refuse(f"{module}.{name} is not supported; docs/python.md lists what is")


class Inert:
    """A setting of Flink's runtime: each attribute and each call gives another."""

    def __call__(self, *args: object, **kwargs: object) -> Inert:
        return self

    def __getattr__(self, name: str) -> Inert:
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __mro_entries__(self, bases: object) -> tuple[type, ...]:
        return ()


class Unsupported(type):
    """A class that can be named and subclassed, but not used."""

    def _refuse(cls) -> NoReturn:
        placeholder = next(base for base in reversed(cls.__mro__) if isinstance(base, Unsupported))
        _refuse_use(placeholder.__module__, placeholder.__name__)

    def __call__(cls, *args: object, **kwargs: object) -> NoReturn:
        cls._refuse()

    def __getitem__(cls, parameters: object) -> Unsupported:
        return cls

    def __getattr__(cls, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        cls._refuse()


class OpenModule(ModuleType):
    """A module of pyflink, which has a placeholder for every name that it lacks."""

    def __getattr__(self, name: str) -> object:
        # A package's lower-case name is left for the importer, since it may be a module's.
        if name.startswith("_") or (name.islower() and "__path__" in vars(self)):
            raise AttributeError(name)
        if _INERT.search(name):
            return Inert()
        return Unsupported(name, (), {"__module__": self.__name__})

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        """Is reached when what was imported as a module is a function in PyFlink."""
        package, _, name = self.__name__.rpartition(".")
        _refuse_use(package, name)
