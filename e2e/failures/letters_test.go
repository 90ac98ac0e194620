//go:build unix

package failures

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
)

const (
	// Both INSERTs reject what isn't JSON. Only tenths rejects v = 0, and only ninths v = 1.
	dividing = source + `
CREATE TABLE tenths (k STRING PRIMARY KEY NOT ENFORCED, v INT) WITH (` + jdbc + `, 'table-name' = 'tenths');
CREATE TABLE ninths (k STRING PRIMARY KEY NOT ENFORCED, v INT) WITH (` + jdbc + `, 'table-name' = 'ninths');
INSERT INTO tenths SELECT k, 100 / v FROM events;
INSERT INTO ninths SELECT k, 90 / (v - 1) FROM events;
`
	letterOutcomes = `SELECT record_offset, insert_name FROM pgweir.dead_letters_by_insert`
	letterCount    = `SELECT count(*) FROM pgweir.dead_letters`
)

// letters runs the command dead-letters, and returns what it prints.
func (f *fixture) letters(flags ...string) string {
	f.t.Helper()
	return f.Command(append([]string{"dead-letters", harness.Name}, flags...)...).Exits(0).Output()
}

func TestFloodOfBadMessagesIsStoredOnceAndPurged(t *testing.T) {
	const flood = 12_000 // more than two batches of a purge
	f := setUp(t, counting+edit(copying, source, ""), 1)
	f.send(0, times(flood, "this is not JSON")...)
	running := f.Start(withPage)
	f.awaitRecords(flood)
	f.Expect(`SELECT insert_name, other_inserts, other_reasons IS NULL, count(*) FROM pgweir.dead_letters GROUP BY 1, 2, 3`, "copies|{counts}|t|12000")
	f.awaitHealth(running, http.StatusServiceUnavailable, "INSERT INTO copies is rejecting most of its records")
	f.Expect(`SELECT count(*) FROM pgweir.status, unnest(warnings) AS warning WHERE warning ~ 'is rejecting most'`, "2")
	require.Regexp(t, `^job has 12,000 dead letters\n\n.*\n  12,000 .* copies, counts  malformed JSON at byte \.\.\.`, f.letters())

	var listed []struct{ ID int }
	require.NoError(t, json.Unmarshal([]byte(f.letters("--list", "--json", "--limit=0")), &listed))
	require.Len(t, listed, flood)

	require.Equal(t, "job: purged 12,000 dead letters; other INSERTs still have 12,000 of them\n", f.letters("--purge", "--insert=counts"))
	require.Contains(t, f.Value(`SELECT unnest(warnings) FROM pgweir.jobs`), "INSERT INTO copies is rejecting")
	require.Equal(t, "job: purged 12,000 dead letters\n", f.letters("--purge", "--all"))
	f.Expect(letterCount, "0")
	f.Expect(`SELECT unnest(warnings) FROM pgweir.jobs`)
	f.awaitHealth(running, http.StatusOK, "ok")
	f.Expect(`SELECT rejected, commonest_rejection IS NULL FROM pgweir.status`, "24000|t")

	f.send(0, times(50, "nor is this")...)
	f.awaitHealth(running, http.StatusServiceUnavailable, "is rejecting most of its records")
}

func TestLettersAreListedAsText(t *testing.T) {
	f := setUp(t, dividing, 1)
	f.send(0, event("a", 0, "00:10"), "\x1b[2J\u009b\u202e"+strings.Repeat("x", 1000), "\xff\x00", event("b", 1, "00:10"))
	f.RunToEnd()

	list := f.letters("--list")
	require.Contains(t, list, `  payload: \u001b[2J\u009b\u202exxx`)
	require.Contains(t, list, `  payload: \377\000`)
	require.NotContains(t, list, strings.Repeat("x", 500))
	asJSON := f.letters("--list", "--json")
	require.False(t, strings.ContainsAny(list+asJSON+f.letters(), "\x1b\u009b\u202e"))
	require.Contains(t, asJSON, strings.Repeat("x", 1000))

	for flags, want := range map[string][]string{
		"--limit=2":                     {"3 ninths", "2 ninths", "2 tenths"},
		"--insert=ninths":               {"3 ninths", "2 ninths", "1 ninths"},
		"--reason=BY...ZERO":            {"3 ninths", "0 tenths"},
		"--reason=%":                    nil,
		"--reason=zero --insert=tenths": {"0 tenths"},
		"--id=1,2 --newer-than=1h":      {"1 ninths", "1 tenths", "0 tenths"},
		"--older-than=1h":               nil,
		"--late":                        nil,
	} {
		var records []struct {
			Offset   int `json:"record_offset"`
			Outcomes []struct {
				Insert string `json:"insert_name"`
			}
		}
		require.NoError(t, json.Unmarshal([]byte(f.letters(strings.Fields("--list --json "+flags)...)), &records))
		var got []string
		for _, record := range records {
			for _, outcome := range record.Outcomes {
				got = append(got, fmt.Sprint(record.Offset, " ", outcome.Insert))
			}
		}
		require.Equal(t, want, got, flags)
	}

	// A reason from the summary selects its records.
	var summary struct {
		Records int
		Reasons []struct {
			Reason  string
			Records int
		}
	}
	require.NoError(t, json.Unmarshal([]byte(f.letters("--json")), &summary))
	require.Equal(t, 4, summary.Records)
	require.Equal(t, 2, summary.Reasons[0].Records)
	require.Contains(t, f.letters("--reason", summary.Reasons[0].Reason), "job has 2 dead letters")
}

func TestSummaryJoinsReasonsThatDifferInAPosition(t *testing.T) {
	f := setUp(t, copying, 1)
	f.send(0, `{"k":"cut`, `{"k":"cut later`, `{"k" 1}`, `{ "k" 1}`)
	f.RunToEnd()
	summary := f.letters()
	require.Regexp(t, `\n  2 .* it ends after \.\.\. bytes`, summary)
	require.Regexp(t, `\n  2 .* at byte \.\.\.`, summary)
	require.Contains(t, f.letters("--limit=1"), "and 1 more")
}

func TestPurgeTakesOnlyWhatItIsTold(t *testing.T) {
	f := setUp(t, dividing, 1)
	f.send(0, event("a", 0, "00:10"), "broken", event("b", 1, "00:10"), "broken")
	f.RunToEnd()
	for flags, complaint := range map[string]string{
		"":                  "needs --all",
		"--reason=":         "--reason is empty",
		"--insert= --id=1":  "--insert is empty",
		"--older-than=30":   "a unit",
		"--older-than=-1d":  "a unit",
		"--all --limit=1":   "--limit",
		"--all --insert=no": "not both",
	} {
		f.Command(strings.Fields("dead-letters job --purge "+flags)...).Exits(2, complaint)
	}
	f.Command("dead-letters", "jog", "--purge", "--all").Exits(1, `no job named "jog"`)
	require.Equal(t, "job: purged 0 late events\n", f.letters("--purge", "--all", "--late"))
	f.Expect(letterCount, "4")

	f.Query(`UPDATE pgweir.dead_letters SET set_aside_at = now() - interval '31 days' WHERE record_offset < 2`)
	f.letters("--purge", "--older-than", "30 days", "--insert", "tenths")
	f.Expect(letterOutcomes, "1|ninths", "2|ninths", "3|tenths", "3|ninths")
	f.Expect(`SELECT insert_name FROM pgweir.letter_keys`, "ninths")
	require.JSONEq(t, `{"purged": 2, "kept_for_other_inserts": 0}`, f.letters("--purge", "--reason", "malformed", "--json"))
	f.Query(`DELETE FROM pgweir.dead_letters`)
	f.Expect(`TABLE pgweir.letter_keys`)
}

func TestLateEventIsStoredOnce(t *testing.T) {
	f := setUp(t, counting+counting[strings.Index(counting, "INSERT"):], 1)
	f.send(0, at("10:00"), at("00:10"))
	f.RunToEnd("--set=pgweir.allowed-lateness=0")
	f.Expect(`SELECT record_offset FROM pgweir.late_events`, "1")
	f.Expect(`SELECT insert_name FROM pgweir.late_events_by_insert`, "counts", "counts#2")
	require.Contains(t, f.letters("--late", "--list"), "INSERT INTO counts#2: its windows are final")
	f.letters("--late", "--purge", "--insert=counts")
	f.Expect(`SELECT insert_name FROM pgweir.late_events_by_insert`, "counts#2")
}

// A letter that waits for a parent row in one INSERT is retried there alone.
func TestJobRetriesLetterOnlyWhereItWaits(t *testing.T) {
	f := setUp(t, dividing, 1)
	f.Query(`CREATE TABLE known (k text PRIMARY KEY);
		CREATE TABLE tenths (k text PRIMARY KEY, v integer CONSTRAINT picky CHECK (v < 0));
		CREATE TABLE ninths (k text PRIMARY KEY REFERENCES known, v integer)`)
	f.send(0, event("a", 2, "00:10"))
	f.RunToEnd()
	f.Expect(`SELECT id, reason ~ 'picky', other_reasons[1] ~ 'foreign key' FROM pgweir.dead_letters`, "1|t|t")

	f.Query(`ALTER TABLE tenths DROP CONSTRAINT picky; INSERT INTO known VALUES ('a')`)
	f.RunToEnd()
	f.Expect(`TABLE ninths`, "a|90")
	f.Expect(`TABLE tenths`)
	f.Expect(`SELECT id, insert_name, reason ~ 'picky', retry_at IS NULL FROM pgweir.dead_letters`, "1|tenths|t|t")

	f.Command("replay", f.Path).Exits(0)
	f.Expect(`TABLE tenths`, "a|50")
	f.Expect(`SELECT counted, rejected FROM pgweir.jobs`, "2|0")
}

// A letter that waits in one INSERT is in a retry's batch. Its key in another INSERT must
// still be superseded by a later letter that the same batch writes.
func TestRetrySupersedesLetterThatItDoesNotTry(t *testing.T) {
	f := setUp(t, dividing, 1)
	f.Query(`CREATE TABLE known (k text PRIMARY KEY);
		CREATE TABLE tenths (k text PRIMARY KEY REFERENCES known, v integer CONSTRAINT picky CHECK (v <> 50));
		CREATE TABLE ninths (k text PRIMARY KEY REFERENCES known, v integer)`)
	f.send(0, event("a", 2, "00:10"), event("a", 4, "00:10"))
	f.RunToEnd()
	f.Query(`INSERT INTO known VALUES ('a'); ALTER TABLE tenths DROP CONSTRAINT picky`)
	f.RunToEnd()
	f.Expect(letterOutcomes, "0|tenths")
	f.Command("replay", f.Path).Exits(0)
	f.Expect(`TABLE tenths UNION ALL TABLE ninths`, "a|25", "a|30")
	f.Expect(letterCount, "0")
}

// Three tables each refuse a random part of the records. As their constraints go one by one,
// two replays at once must give each table each record once, and each key its last value.
func TestReplayGivesEachInsertItsOwnOutcome(t *testing.T) {
	const count = 400
	tables := []string{"log", "latest", "newest"}
	job, tablesSQL := source, ""
	for i, name := range tables {
		declared, stored := "k STRING PRIMARY KEY NOT ENFORCED", "k text PRIMARY KEY"
		if name == "log" {
			declared, stored = "k STRING", "k text"
		}
		job += fmt.Sprintf("CREATE TABLE %s_rows (%s, v INT) WITH (%s, 'table-name' = '%[1]s');\nINSERT INTO %[1]s_rows SELECT k, v FROM events;\n", name, declared, jdbc)
		tablesSQL += fmt.Sprintf("CREATE TABLE %s (%s, v integer CONSTRAINT picky CHECK (v & %d = 0));", name, stored, 1<<i)
	}
	f := setUp(t, job, 2)
	f.Query(tablesSQL)

	random := rand.New(rand.NewPCG(4, 2))
	var messages [2][]string
	var all, last []string
	values := map[string]int{}
	refusedByLog := 0
	for i := range count {
		key, refusers := random.IntN(40), random.IntN(8)
		name := strconv.Itoa(key)
		values[name] = i<<3 | refusers
		messages[key%2] = append(messages[key%2], event(name, values[name], "00:10"))
		all = append(all, fmt.Sprint(name, "|", values[name]))
		refusedByLog += refusers & 1
	}
	for name, value := range values {
		last = append(last, fmt.Sprint(name, "|", value))
	}
	f.send(0, messages[0]...)
	f.send(1, messages[1]...)
	f.RunToEnd()
	// A keyed table needn't be offered a row that a later one of the same commit replaces.
	f.Expect(`SELECT count(*) FROM pgweir.dead_letters_by_insert WHERE insert_name = 'log'`, strconv.Itoa(refusedByLog))
	f.Expect(letterCount, f.Value(`SELECT count(DISTINCT (partition, record_offset)) FROM pgweir.dead_letters`))

	for _, name := range tables {
		f.Query(`ALTER TABLE ` + name + ` DROP CONSTRAINT picky`)
		first, second := f.Command("replay", f.Path), f.Command("replay", f.Path)
		first.Exits(0)
		second.Exits(0)
		f.Expect(`SELECT count(*) - count(DISTINCT (partition, record_offset)) FROM pgweir.dead_letters`, "0")
		f.Expect(`SELECT count(*) FROM pgweir.dead_letters_by_insert`, f.Value(`SELECT rejected FROM pgweir.jobs`))
	}
	f.Expect(`TABLE log`, all...)
	f.Expect(`TABLE latest`, last...)
	f.Expect(`TABLE newest`, last...)
	f.Expect(`SELECT counted, rejected FROM pgweir.jobs`, fmt.Sprint(3*count, "|0"))
	f.Expect(`TABLE pgweir.letter_keys`)
}
