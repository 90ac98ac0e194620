"""A Kafka client that shares no code with pgweir: client.py produce|consume BROKERS TOPIC ARGUMENT..."""

import io
import json
import sys
from datetime import datetime, timezone
from decimal import Decimal

import fastavro
from confluent_kafka import Consumer, Producer


def produce(brokers: str, topic: str, schemas: list[str]) -> None:
    """Sends a payment in each currency with each schema, whose ids count from 1."""
    producer = Producer({"bootstrap.servers": brokers, "compression.type": "lz4"})
    for number, schema in enumerate(schemas, start=1):
        for currency, amount in [("EUR", "19.99"), ("日本円", "-0.05")]:
            message = io.BytesIO()
            message.write(b"\0" + number.to_bytes(4, "big"))
            payment = {
                "currency": currency,
                "amount": Decimal(amount),
                "paid_at": datetime(2024, 5, 1, 23, 59, 59, 999000, timezone.utc),
                "tags": {"channel": ["web", "app"]},
            }
            fastavro.schemaless_writer(message, json.loads(schema), payment)
            producer.produce(topic, message.getvalue())
    assert producer.flush(60) == 0


def consume(brokers: str, topic: str, count: int) -> None:
    """Prints the first committed records."""
    consumer = Consumer(
        {"bootstrap.servers": brokers, "group.id": topic, "auto.offset.reset": "earliest", "isolation.level": "read_committed"}
    )
    consumer.subscribe([topic])
    for record in consumer.consume(count, timeout=60):
        assert record.error() is None, record.error()
        print(record.key().decode(), record.value().decode())
    consumer.close()


if __name__ == "__main__":
    if sys.argv[1] == "produce":
        produce(sys.argv[2], sys.argv[3], sys.argv[4:])
    else:
        consume(sys.argv[2], sys.argv[3], int(sys.argv[4]))
