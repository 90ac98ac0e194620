package decode

import (
	"testing"
	"time"

	"pgweir/internal/sql/value"
)

func notNull(name string, t value.Type) value.Field {
	return value.Field{Name: name, Type: t, NotNull: true}
}

func TestNotNull(t *testing.T) {
	const cause = " is missing or NULL, but is declared NOT NULL"
	nested := value.RowType(notNull("a", value.IntType), notNull("unread", value.NullType))
	newTable(t, settings{"format": JSON}, notNull("n", value.IntType), field("r", nested)).expect(
		`{"n":1}`, "1 null",
		`{"n":1,"r":{"a":2}}`, `1 {"a":2,"unread":null}`,
		`{"renamed":1}`, "null null; fault 0: field n"+cause,
		`{"n":"x"}`, `null null; fault 0: field n: "x" can't be read as INT`,
		`{"n":1,"r":{}}`, "1 null; fault 0: field r.a"+cause,
	)
	newTable(t, settings{"format": CSV}, field("k", value.IntType), notNull("n", value.IntType)).expect("1,", "1 null; fault 0: field n"+cause)
}

func TestTimestampTextIntoAnEpoch(t *testing.T) {
	for unit, want := range map[time.Duration]string{
		time.Second: "1714564800", time.Millisecond: "1714564800123", time.Microsecond: "1714564800123456", time.Nanosecond: "1714564800123456000",
		0: "null; fault 0...",
	} {
		epoch := field("v", value.BigIntType)
		schema := Schema{Physical: []value.Field{epoch}, Columns: []Column{{Field: epoch, EpochUnit: unit}}, Zone: time.FixedZone("", 3600)}
		tableOf(t, settings{"format": JSON}, schema).expect(
			`{"v":"2024-05-01 13:00:00.123456"}`, want,
			`{"v":"2024-05-01T12:00:00.123456Z"}`, want,
			`{"v":"12"}`, "12",
			`{"v":"noon"}`, "null; fault 0...",
		)
	}
}
