"""Spells Python's values as SQL."""

from __future__ import annotations

import datetime
import decimal
import math
import re
from collections.abc import Mapping

from pyflink._pgweir.refusal import refuse
from pyflink._pgweir.row import Row
from pyflink._pgweir.sql import quote_text

_MILLISECOND = datetime.timedelta(milliseconds=1)
_UNITS = {"DAY": 86_400_000, "HOUR": 3_600_000, "MINUTE": 60_000, "SECOND": 1000}


def interval(millis: int) -> str:
    for unit, length in _UNITS.items():
        if millis % length == 0:
            return f"INTERVAL '{millis // length}' {unit}"
    return f"INTERVAL '{decimal.Decimal(millis).scaleb(-3)}' SECOND"


def _string(text: str) -> str:
    """Spells text so that it stays as it is: in a job file, line ends are changed and ${NAME} is a variable."""
    parts = [part for part in re.split(r"([\r\n\0])|(?<=\$)(?=\{)", text) if part]
    spelled = [f"CHR({ord(part)})" if part in "\r\n\0" and len(part) == 1 else quote_text(part) for part in parts]
    return "(" + " || ".join(spelled) + ")" if len(spelled) > 1 else "".join(spelled) or "''"


def _float(number: float) -> str:
    if math.isnan(number):
        return "CAST('NaN' AS DOUBLE)"
    if math.isinf(number):
        return f"CAST('{'-' if number < 0 else ''}Infinity' AS DOUBLE)"
    text = repr(float(number))
    return text if "e" in text else text + "E0"


def _time(kind: str, text: str) -> str:
    return f"{kind} '{text.rstrip('0') if '.' in text else text}'"


def literal(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
        return _float(value)
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, (bytes, bytearray)):
        return f"UNHEX('{value.hex()}')"
    if isinstance(value, datetime.datetime):
        if value.tzinfo is not None:
            return f"TO_TIMESTAMP_LTZ({round(value.timestamp() * 1000)}, 3)"
        return _time("TIMESTAMP", value.isoformat(" "))
    if isinstance(value, datetime.date):
        return f"DATE '{value.isoformat()}'"
    if isinstance(value, datetime.time):
        return _time("TIME", value.isoformat())
    if isinstance(value, datetime.timedelta):
        return interval(value // _MILLISECOND)
    if isinstance(value, Mapping):
        return "MAP[" + ", ".join(literal(part) for entry in value.items() for part in entry) + "]"
    if isinstance(value, list):
        return "ARRAY[" + ", ".join(literal(item) for item in value) + "]"
    if isinstance(value, (tuple, Row)):
        return "ROW(" + ", ".join(literal(item) for item in value) + ")"
    refuse(f"a Python {type(value).__name__} can't be a value in SQL")
