//go:build unix

package failures

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/pgstate/db"
)

func TestReasonsWithoutValues(t *testing.T) {
	f := setUp(t, copying, 1)
	f.RunToEnd()
	inSQL := func(reason string) string {
		return f.Value(`SELECT pgweir.without_values('` + strings.ReplaceAll(reason, "'", "''") + `')`)
	}
	const violated = `new row for relation "counts" violates check constraint "short"`
	for reason, want := range map[string]string{
		`field v: "ann\"@\\" can't be read as INT`:       `field v: "..." can't be read as INT`,
		`field v: "ann"... can't be read as INT`:         `field v: "..." can't be read as INT`,
		`field v: an Avro bytes can't be read as INT`:    `field v: an Avro bytes can't be read as INT`,
		`"7" * "8" is out of range for DECIMAL(10, 2)`:   `"..." * "..." is out of range for DECIMAL(10, 2)`,
		`malformed JSON at byte 3: found "ann and a\`:    `malformed JSON at byte 3: found "..."`,
		"malformed JSON at byte 3: found \"ann\nand bo":  `malformed JSON at byte 3: found "..."`,
		`invalid input syntax for type uuid: "a"ann"b"`:  `invalid input syntax for type uuid: "..."`,
		`duplicate key value violates unique: key "ann"`: `duplicate key value violates unique: key "..."`,
		`column k is NULL, and is in the primary key`:    `column k is NULL, and is in the primary key`,
		violated: violated,
	} {
		require.Equal(t, want, db.WithoutValues(reason))
		require.Equal(t, want, inSQL(reason))
	}
	// Dead letters from before schema version 8 have numbers and times without quotes.
	for reason, want := range map[string]string{
		`field v: 4111111111111111 can't be read as INT`:      `field v: "..." can't be read as INT`,
		`field v: true can't be read as DATE`:                 `field v: "..." can't be read as DATE`,
		`column n2: -12.5 is out of range for numeric(3,1)`:   `column n2: "..." is out of range for numeric(3,1)`,
		`ABS(-2147483648) is out of range for INT`:            `ABS("...") is out of range for INT`,
		`division by zero in 1.5E10 / 0`:                      `division by zero in "..." / "..."`,
		`pgweir.max-clock-skew allows: 2999-01-01 10:00:00.1`: `pgweir.max-clock-skew allows: "..." "..."`,
	} {
		require.Equal(t, want, inSQL(reason))
	}
}
