package decode

import (
	"testing"

	"pgweir/internal/sql/value"
)

func plainAvroTable(t testing.TB) *table {
	id := value.Field{Name: "id", Type: value.BigIntType, NotNull: true}
	return newTable(t, settings{"format": "avro"}, id, field("unread", value.StringType), field("tags", value.ArrayType(value.IntType)))
}

func TestPlainAvro(t *testing.T) {
	plainAvroTable(t).expect(
		"\x0e\x02\x02a\x02\x04\x02\x02\x00\x00", "7 [1,null]",
		"\x01\x00\x00", "-1 null",
		"\x01\x00", "malformed: malformed Avro: the message is cut short...",
		"\x01\x00\x00\x00", "malformed: malformed Avro: 1 bytes are left...",
	)
	given := settings{"format": "avro", "avro.schema": `{"type":"record","name":"R","fields":[{"name":"a","type":"string"},{"name":"n","type":"int"}]}`}
	newTable(t, given, field("n", value.IntType)).expect("\x02a\x06", "3")
}

func FuzzPlainAvro(f *testing.F) {
	f.Add("\x0e\x02\x02a\x02\x04\x02\x02\x00\x00")
	f.Fuzz(func(t *testing.T, message string) { plainAvroTable(t).read(message) })
}
