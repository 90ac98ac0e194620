"""SQL text whose lines remember the places in the script that they came from."""

from __future__ import annotations

import re
from typing import NamedTuple

from pyflink._pgweir import places


class Line(NamedTuple):
    text: str
    place: places.Place
    movable: bool  # it may be indented; a line that the user wrote may lie inside a string


class Sql(NamedTuple):
    lines: tuple[Line, ...]

    def indented(self) -> Sql:
        return Sql(tuple(line._replace(text="  " + line.text) if line.movable else line for line in self.lines))

    def followed_by(self, sign: str) -> Sql:
        """Returns the text with a sign at its end, where no comment can hide it."""
        last = self.lines[-1]
        if not last.movable and ("--" in last.text or "//" in last.text):
            return Sql((*self.lines, last._replace(text=sign)))
        return Sql((*self.lines[:-1], last._replace(text=last.text + sign)))

    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


def _split(text: str) -> list[str]:
    return re.split(r"\r\n|\r|\n", text)


def compose(*parts: str | Sql) -> Sql:
    """Puts parts under each other. A string comes from the line of the script that is running."""
    place = places.here()
    lines: list[Line] = []
    for part in parts:
        if isinstance(part, Sql):
            lines += part.lines
        elif part:
            lines += [Line(text, place, movable=i == 0) for i, text in enumerate(_split(part))]
    return Sql(tuple(lines))


def written(text: str) -> Sql:
    """Takes SQL that the user wrote, less its semicolon and the blank lines around it."""
    texts = _split(text.rstrip("; \t\r\n"))
    lines = [Line(text, place, movable=False) for text, place in zip(texts, places.places_of_lines(texts))]
    while len(lines) > 1 and not lines[0].text.strip():
        del lines[0]
    return Sql(tuple(lines))


# The words that mean something of their own in a query or in a table's declaration.
_KEYWORDS = re.compile(
    "ALL|AND|ANY|ARRAY|AS|ASC|ASYMMETRIC|BETWEEN|BOTH|BY|CASE|CAST|CONSTRAINT|CREATE|CROSS|CUBE|CUMULATE|CURRENT.*|DATE|DEFAULT"
    "|DESC|DESCRIPTOR|DISTINCT|ELSE|END|ESCAPE|EXCEPT|EXISTS|FALSE|FETCH|FILTER|FOR|FROM|FULL|GROUP|GROUPING|HAVING|HOP|IF|IN"
    "|INNER|INSERT|INTERSECT|INTERVAL|INTO|IS|JOIN|KEY|LATERAL|LEADING|LEFT|LIKE|LIMIT|LOCALTIME.*|MAP|MATCH_RECOGNIZE|MINUS"
    "|NATURAL|NOT|NULL|OFFSET|ON|OR|ORDER|OUTER|OVER|PARTITION|PI|PRIMARY|QUALIFY|RANGE|RIGHT|ROLLUP|ROWS?|SELECT|SESSION|SET"
    "|SOME|SYMMETRIC|TABLE|THEN|TIME|TIMESTAMP.*|TRAILING|TRUE|TUMBLE|UNION|UNIQUE|UNKNOWN|UNNEST|USING|VALUES?|WATERMARK|WHEN"
    "|WHERE|WINDOW|WITH",
    re.IGNORECASE,
)


def quote_name(name: str) -> str:
    if name.isascii() and name.isidentifier() and not _KEYWORDS.fullmatch(name):
        return name
    return "`" + name.replace("`", "``") + "`"


def quote_path(path: str) -> str:
    """Quotes each part of catalog.database.table, which may be in backticks already."""
    parts = re.findall(r"`(?:[^`]|``)*`|[^.]+", path.strip())
    return ".".join(part if part.startswith("`") else quote_name(part) for part in parts)


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quote_option(key: str, value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return f"{quote_text(key)} = {quote_text(text)}"
