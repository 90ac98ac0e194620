package sql_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"
)

// These tests hold the differences from Flink that docs/from-flink.md lists.

const deadLetters = "SELECT convert_from(payload, 'UTF8') FROM pgweir.dead_letters"

func TestLenientFields(t *testing.T) {
	const columns = "id INT, n INT, x DOUBLE, flag BOOLEAN, ts TIMESTAMP(3)"
	f := newFixture(t, columns+", unread INT", table("copied", columns)+"INSERT INTO copied SELECT id, n, x, flag, ts FROM events")
	f.run(`{"id":1,"n":"","x":"","flag":1,"ts":"2024-05-01T12:00"}`,
		`{"id":2,"n":NaN,"x":NaN,"flag":"no","ts":"2024-05-01 12:00:01Z"}`,
		`{"ID":3,"N":1.0,"x":"1.5","flag":"yes","ts":"2024-05-01T14:00:02+02:00"}`,
		`{"id":4,"n":1,"N":2,"flag":0,"unread":"many"}`,
		`{"id":5,"flag":"perhaps"}`)
	f.Expect("TABLE copied", "1|NULL|NULL|t|2024-05-01 12:00:00", "2|NULL|NULL|f|2024-05-01 12:00:01", "3|1|1.5|t|2024-05-01 12:00:02", "4|1|NULL|f|NULL")
	f.Expect(deadLetters, `{"id":5,"flag":"perhaps"}`)
}

func TestBadRecordsAreSetAside(t *testing.T) {
	f := newFixture(t, "k STRING, v INT, raw STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts", table("totals", "k STRING, total BIGINT")+
		"INSERT INTO totals SELECT k, SUM(100 / v + v * 2 + CAST(raw AS INT))"+tumbling+"GROUP BY window_start, window_end, k")
	message := func(k string, v int, raw, ts string) string {
		return fmt.Sprintf(`{"k":"%s","v":%d,"raw":%q,"ts":%q}`, k, v, raw, ts)
	}
	const noon = "2024-05-01 12:00:00"
	var long strings.Builder
	for long.Len() <= 2000 {
		long.WriteString(rand.Text())
	}
	bad := []string{`{"k":`, `{"k":"a","v":1,"raw":"1"}`, message("a", 1, "one", noon), message("a", 2e9, "1", noon), message("a", 0, "1", noon),
		message(`a\u0000`, 1, "1", noon), message(long.String(), 1, "1", noon), message("a", 1, "1", time.Now().UTC().Add(48*time.Hour).Format(time.DateTime))}
	f.send(bad...)
	f.run(message("\xff", 1, "1", noon), message("a", 10, "1", noon))
	f.Expect("TABLE totals", "a|31")
	f.Expect(deadLetters+` WHERE position('\xff' IN payload) = 0`, bad...)
	f.Expect("SELECT count(*) FROM pgweir.dead_letters WHERE reason <> ''", fmt.Sprint(len(bad)+1))
	f.Expect("SELECT watermark FROM pgweir.jobs", noon)
}

func TestIntegerSumsAreExact(t *testing.T) {
	f := newFixture(t, "k STRING, v INT, big BIGINT", table("narrow", "k STRING, total INT")+table("wide", "k STRING, total BIGINT")+
		table("huge", "k STRING, total BIGINT")+table("exact", "k STRING, total DECIMAL(38, 0)")+`
		INSERT INTO narrow SELECT k, SUM(v) FROM events GROUP BY k;
		INSERT INTO wide SELECT k, SUM(v) FROM events GROUP BY k;
		INSERT INTO huge SELECT k, SUM(big) FROM events GROUP BY k;
		INSERT INTO exact SELECT k, SUM(big) FROM events GROUP BY k`)
	const large = `{"k":"a","v":2000000000,"big":9000000000000000000}`
	f.run(large, large, `{"k":"b","v":1,"big":1}`)
	f.Expect("TABLE narrow", "b|1")
	f.Expect("TABLE wide", "a|4000000000", "b|1")
	f.Expect("TABLE huge", "b|1")
	f.Expect("TABLE exact", "a|18000000000000000000", "b|1")
	f.Expect("SELECT count(*) FROM pgweir.refused_rows", "2")

	f.run(`{"k":"a","v":-2000000000,"big":-9000000000000000000}`)
	f.Expect("TABLE narrow", "a|2000000000", "b|1")
	f.Expect("TABLE huge", "a|9000000000000000000", "b|1")
	f.Expect("TABLE pgweir.refused_rows")
}

func TestRowIsRefusedUntilItCanBeComputed(t *testing.T) {
	f := newFixture(t, eventColumns, table("shares", "k STRING PRIMARY KEY NOT ENFORCED, share BIGINT")+
		"INSERT INTO shares SELECT k, 100 / SUM(v)"+tumbling+"GROUP BY window_start, window_end, k")
	f.run(event("a", 0, 0), event("b", 4, 0), `{"v":1,"ts":"2024-05-01 12:00:00"}`)
	f.Expect("TABLE shares", "b|25")
	f.Expect("SELECT count(*) FROM pgweir.refused_rows", "2")
	f.run(event("a", 2, 1), event("b", -4, 1))
	f.Expect("TABLE shares", "a|50")
	f.Expect("SELECT count(*) FROM pgweir.refused_rows", "2")
}
