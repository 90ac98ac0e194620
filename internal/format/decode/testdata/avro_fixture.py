"""Writes avro_fixture.json: Avro from fastavro, an implementation independent of pgweir's.

Run it in this folder after `pip install fastavro`.
"""

import io
import json
from datetime import date, datetime, time, timezone
from decimal import Decimal
from typing import Any
from uuid import UUID

import fastavro

Json = dict[str, Any]


def record(name: str, /, **fields: Any) -> Json:
    return {"type": "record", "name": name, "fields": [{"name": n, "type": t} for n, t in fields.items()]}


def logical(base: str, meaning: str, **more: Any) -> Json:
    return {"type": base, "logicalType": meaning, **more}


EVERY_TYPE = record(
    "shop.Order",
    id="long",
    chain=record("Link", label="string", next=["null", "Link"]),
    paid="boolean",
    weight="float",
    note=["null", "string", "int"],
    state={"type": "enum", "name": "State", "symbols": ["NEW", "SENT"]},
    earlier="State",
    price=logical("bytes", "decimal", precision=30, scale=3),
    tax=logical("fixed", "decimal", name="Tax", size=4, precision=8, scale=2),
    day=logical("int", "date"),
    clock=logical("long", "time-micros"),
    at=logical("long", "timestamp-micros"),
    wall=logical("long", "local-timestamp-millis"),
    token=logical("string", "uuid"),
    lines={"type": "array", "items": record("Line", sku="string", blob="bytes", count="int")},
    extras={"type": "map", "values": ["null", "double"]},
)
ORDER: Json = {
    "id": -(2**63),
    "chain": {"label": "a", "next": {"label": "b", "next": None}},
    "paid": True,
    "weight": 0.5,
    "note": "é",
    "state": "SENT",
    "earlier": "NEW",
    "price": Decimal("-123456789012345678901234.565"),
    "tax": Decimal("-1.05"),
    "day": date(1969, 12, 31),
    "clock": time(12, 30, 1, 250000),
    "at": datetime(2024, 5, 1, 12, 0, 0, 123456, timezone.utc),
    "wall": 1714564800000,
    "token": UUID(int=1),
    "lines": [{"sku": "x", "blob": b"\0", "count": 2}, {"sku": "y", "blob": b"", "count": 3}],
    "extras": {"k": 1.5, "n": None},
}
RENAMED = record("Item", added="string", AMOUNT="float", label="string")
RENAMED["fields"][2]["aliases"] = ["name"]

# A schema's id is its position here, from 1.
CASES: list[tuple[Any, list[Any]]] = [
    (EVERY_TYPE, [ORDER, {**ORDER, "note": 7, "lines": [], "extras": {}}]),
    (record("Item", name="string", amount="int", old_size="int"), [{"name": "first", "amount": 3, "old_size": 9}]),
    (RENAMED, [{"added": "?", "AMOUNT": 2.5, "label": "second"}]),
    ("string", ["key"]),
    (["null", record("Item", name="string")], [{"name": "in a union"}, None]),
]


def message(schema_id: int, schema: Any, datum: Any) -> str:
    out = io.BytesIO()
    fastavro.schemaless_writer(out, fastavro.parse_schema(schema), datum)
    return (b"\0" + schema_id.to_bytes(4, "big") + out.getvalue()).hex()


with open("avro_fixture.json", "w", encoding="utf-8") as fixture:
    cases = [{"schema": s, "messages": [message(i, s, d) for d in data]} for i, (s, data) in enumerate(CASES, 1)]
    fixture.write("[\n" + ",\n".join(json.dumps(case) for case in cases) + "\n]\n")
