"""PyFlink's Row."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any


class Row:
    """Values by position, and by name if they were given names. A Row of names can be called to make others."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        self._fields = list(kwargs)
        self._values = list(args or kwargs.values())

    def __call__(self, *values: object) -> Row:
        return Row(**dict(zip(map(str, self._values), values)))

    def as_dict(self, recursive: bool = False) -> dict[str, object]:
        values = [value.as_dict(True) if recursive and isinstance(value, Row) else value for value in self._values]
        return dict(zip(self._fields, values))

    def set_field_names(self, field_names: list[str]) -> None:
        self._fields = list(field_names)

    def __getitem__(self, item: int | slice | str) -> Any:
        return self._values[self._fields.index(item) if isinstance(item, str) else item]

    def __setitem__(self, item: int | str, value: object) -> None:
        self._values[self._fields.index(item) if isinstance(item, str) else item] = value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name not in self._fields:
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("_fields", "_values"):
            super().__setattr__(name, value)
        else:
            self[name] = value

    def __contains__(self, item: object) -> bool:
        return item in (self._fields or self._values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Row) and self._values == other._values

    def __hash__(self) -> int:
        return hash(tuple(self._values))

    def __repr__(self) -> str:
        if self._fields:
            return "Row({})".format(", ".join(f"{name}={value!r}" for name, value in self.as_dict().items()))
        return "<Row({})>".format(", ".join(map(repr, self._values)))
