//go:build unix

package failures

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/internal/testenv"
)

func withKey(json string) string { return `{` + json + `"ts":"2024-01-01 00:00:10"}` }

func TestTextThatPostgresCannotStore(t *testing.T) {
	f := setUp(t, counting, 1)
	nul, invalid := withKey(`"k":"a\u0000b",`), withKey("\"k\":\"a\xffb\",")
	f.send(0, withKey(`"k":"ab",`), nul, withKey(`"k":"c",`), invalid)
	f.RunToEnd()
	f.Expect(counts, "00:00|ab|1", "00:00|c|1")
	f.Expect(`SELECT encode(payload, 'escape') FROM pgweir.dead_letters`,
		strings.ReplaceAll(nul, `\`, `\\`), strings.ReplaceAll(invalid, "\xff", `\377`))
}

func TestNullKeys(t *testing.T) {
	f := setUp(t, counting, 1)
	for _, key := range []string{`"k":null,`, ``, `"k":"",`, `"k":"null",`} {
		f.send(0, withKey(key))
		f.RunToEnd()
	}
	f.Expect(`SELECT quote_nullable(k), n FROM counts`, "NULL|2", "''|1", "'null'|1")
}

func TestPoisonMessages(t *testing.T) {
	f := setUp(t, counting, 1)
	f.send(0, at("00:10")[:20], withKey(`"k":"a","v":004,`))
	testenv.ProduceRecords(t, &kgo.Record{Topic: f.topic, Key: []byte("gone")})
	f.send(0, times(100, at("00:10"))...)
	require.Contains(t, f.RunToEnd().Output(), "103 records read: 100 counted, 1 filtered, 0 late, 2 rejected")
	f.Expect(counts, "00:00|a|100")
	f.Expect(rejected, "0", "1")
}

func TestKeyTooLongForAnIndex(t *testing.T) {
	f := setUp(t, keyed(counting), 1)
	var key strings.Builder
	for key.Len() < 10_000 {
		key.WriteString(rand.Text())
	}
	f.send(0, event(key.String(), 1, "00:10"), at("00:20"))
	running := f.Start(neverIdle)
	f.Await(rejected, "0")
	f.send(0, at("01:00"))
	f.Await(counts, "00:00|a|1")
	require.NotContains(t, running.Log(), "can't commit")
}

func TestSinkOfKeyColumnsAlone(t *testing.T) {
	f := setUp(t, edit(keyed(counting), "n BIGINT, ", "", ", COUNT(*)", ""), 1)
	for range 2 {
		f.send(0, at("00:10"), at("00:20"))
		f.RunToEnd()
		f.Expect(`SELECT to_char(window_start, 'MI:SS'), k FROM counts`, "00:00|a")
	}
}

const refused = `SELECT key, reason FROM pgweir.refused_rows`

// A refused row holds up no other, and appears once an event has mended it.
func TestRefusedRows(t *testing.T) {
	t.Parallel()
	t.Run("division by zero", func(t *testing.T) {
		f := setUp(t, edit(counting, "COUNT(*)", "100 / SUM(v)"), 1)
		f.send(0, event("a", 0, "00:10"), event("b", 4, "00:10"))
		f.RunToEnd()
		f.Expect(counts, "00:00|b|25")
		require.Regexp(t, `a.*division by zero`, f.Value(refused))

		f.send(0, event("a", 5, "00:20"), event("b", -4, "00:20"))
		f.RunToEnd()
		f.Expect(counts, "00:00|a|20")
		require.Regexp(t, `b.*division by zero`, f.Value(refused))
	})
	t.Run("NULL in the primary key", func(t *testing.T) {
		f := setUp(t, keyed(counting), 1)
		f.send(0, withKey(``), at("00:10"))
		f.RunToEnd()
		f.Expect(counts, "00:00|a|1")
		require.Regexp(t, `(?i)NULL.*\|.*NULL`, f.Value(refused))
	})
	for name, sql := range map[string]string{"CHECK": counting, "CHECK on a keyed table": keyed(counting)} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, sql, 1)
			f.RunToEnd()
			f.Query(`ALTER TABLE counts ADD CONSTRAINT few CHECK (n < 3)`)
			f.send(0, at("00:10"), at("00:20"), event("b", 1, "00:10"))
			f.RunToEnd()
			f.send(0, at("00:30"), event("b", 1, "00:30"))
			f.RunToEnd()
			f.Expect(counts, "00:00|b|2") // a's 2 is no longer true
			require.Contains(t, f.Value(refused), "few")

			require.Contains(t, f.Command("replay", f.Path).Exits(0).Output(), "1 rows still refused")
			f.Query(`ALTER TABLE counts DROP CONSTRAINT few`)
			f.Command("replay", f.Path).Exits(0)
			f.Expect(counts, "00:00|a|3", "00:00|b|2")
			f.Expect(refused)
		})
	}
}

func TestRowsRefusedInPassThrough(t *testing.T) {
	t.Parallel()
	for name, sql := range map[string]string{
		"keyless": copying,
		"keyed":   edit(copying, "v INT) WITH", "v INT, PRIMARY KEY (k) NOT ENFORCED) WITH"),
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, sql, 1)
			f.RunToEnd()
			f.Query(`ALTER TABLE copies ADD CONSTRAINT positive CHECK (v > 0), ALTER v TYPE smallint`)
			f.send(0, event("a", 1, "00:10"), event("b", -1, "00:10"), event("c", 70_000, "00:10"), event("d", 4, "00:10"))
			f.RunToEnd()
			f.Expect(copies, "a|1", "d|4")
			f.Expect(rejected, "1", "2")
			f.Expect(`SELECT counted, rejected FROM pgweir.jobs`, "2|2")

			f.Query(`ALTER TABLE copies DROP CONSTRAINT positive`)
			for range 2 {
				f.Command("replay", f.Path).Exits(0)
				f.Expect(copies, "a|1", "b|-1", "d|4")
				f.Expect(rejected, "2")
				f.Expect(`SELECT records, counted, rejected FROM pgweir.jobs`, "4|3|1")
			}
		})
	}
}

// A letter counts once, and only in the INSERT that set it aside, also with the job
// running and two replays at once.
func TestReplay(t *testing.T) {
	both := edit(counting, "GROUP BY", "WHERE 10 / v > 0 GROUP BY") + strings.TrimPrefix(copying, source)
	f := setUp(t, both, 1)
	f.Command("replay", f.Path).Exits(1, "no job named")
	f.send(0, event("a", 5, "00:10"), event("a", 0, "00:20"), `{"k":"a","v":2,"ts":"soon"}`)
	f.RunToEnd()
	f.Expect(`SELECT insert_name, record_offset FROM pgweir.dead_letters_by_insert`, "counts|1", "counts|2", "copies|2")

	f.Write(edit(both, "10 / v", "10 / GREATEST(v, 1)"))
	f.Command("replay", f.Path).Exits(1, "--accept-change")
	f.Start("--accept-change").AwaitLog(ready)
	f.Query(`UPDATE pgweir.dead_letters SET payload = '` + event("a", 2, "00:30") + `' WHERE record_offset = 2`)
	first, second := f.Command("replay", f.Path), f.Command("replay", f.Path)
	first.Exits(0)
	second.Exits(0)
	f.Await(counts, "00:00|a|3")
	f.Expect(copies, "a|5", "a|0", "a|2")
	f.Expect(rejected)
	f.Expect(`SELECT records, counted, rejected FROM pgweir.jobs`, "3|6|0")
}
