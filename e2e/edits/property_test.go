package edits_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

var seeds = flag.Int("seeds", 3, "how many sequences of edits to draw")

// window is a window in Flink's SQL and in minutes.
type window struct {
	call       string
	step, size int
}

var drawnWindows = []window{
	{"TUMBLE(TABLE %s, DESCRIPTOR(ts), INTERVAL '1' MINUTE)", 1, 1},
	{"TUMBLE(TABLE %s, DESCRIPTOR(ts), INTERVAL '2' MINUTE)", 2, 2},
	{"HOP(TABLE %s, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '2' MINUTE)", 1, 2},
}

// drawnAggregates are spelt alike in Flink and Postgres. The one at place i fills the column ci.
var drawnAggregates = []string{"COUNT(*)", "SUM(v)", "MAX(v)", "COUNT(DISTINCT v)"}

// design is a job: one INSERT with windows, and perhaps one without.
type design struct {
	source, table string
	window        window
	least         int   // the lowest v that counts
	aggregates    []int // places in drawnAggregates
	keyed         bool
	allTime       bool
}

// listed returns a column or an aggregate for each of the design's.
func (d design) listed(spell func(int) string) string {
	var items []string
	for _, i := range d.aggregates {
		items = append(items, spell(i))
	}
	return strings.Join(items, ", ")
}

func (d design) calls() string { return d.listed(func(i int) string { return drawnAggregates[i] }) }

func (d design) sql(topic string) string {
	columns := "w TIMESTAMP(3), k STRING, " + d.listed(func(i int) string { return fmt.Sprintf("c%d BIGINT", i) })
	if d.keyed {
		columns += ", PRIMARY KEY (w, k) NOT ENFORCED"
	}
	sql := events(topic) + table(d.table, columns) + fmt.Sprintf("INSERT INTO %s SELECT window_start, k, %s FROM %s WHERE v >= %d %s;",
		d.table, d.calls(), fmt.Sprintf(d.window.call, d.source), d.least, byMinute)
	if d.allTime {
		sql += strings.Replace(allTime("ever", "SUM(v)"), "FROM events", "FROM "+d.source, 1)
	}
	return strings.Replace(sql, "TABLE events", "TABLE "+d.source, 1)
}

// batch is the windowed INSERT as a query of the table "input".
func (d design) batch() string {
	return fmt.Sprintf(`SELECT w, k, %s FROM input, date_bin('%d min', ts, '2024-05-01') AS last,
		generate_series(last - interval '%d min', last, '%[2]d min') AS w WHERE v >= %[4]d GROUP BY w, k`,
		d.calls(), d.window.step, d.window.size-d.window.step, d.least)
}

// edited returns the design after one edit, and whether that needs a rebuild.
func (d design) edited(random *rand.Rand) (next design, rebuilds bool) {
	next = d
	switch random.IntN(7) {
	case 0:
		next.source += "x"
	case 1:
		next.table += "x"
	case 2:
		next.window = drawnWindows[(slices.Index(drawnWindows, d.window)+1+random.IntN(2))%len(drawnWindows)]
		return next, true
	case 3:
		next.least = (d.least + 1 + random.IntN(4)) % 5
		return next, true
	case 4:
		next.allTime = !d.allTime
		return next, next.allTime
	default:
		drawn := random.IntN(len(drawnAggregates))
		next.aggregates = slices.DeleteFunc(slices.Clone(d.aggregates), func(i int) bool { return i == drawn })
		if len(next.aggregates) == 0 {
			return d.edited(random)
		}
		if !slices.Contains(d.aggregates, drawn) {
			next.aggregates = append(next.aggregates, drawn)
			return next, true
		}
	}
	return next, false
}

// story is one job's life.
type story struct {
	*harness.Job
	t      *testing.T
	random *rand.Rand
	topic  string
	design design

	clock   time.Time
	times   [2][]time.Time // of each partition's events
	trimmed [2]int
	from    time.Time // rows of earlier windows are to be those in the table "kept"
}

func TestDrawnEditsEndEqualToTheBatchQuery(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := &story{t: t, random: rand.New(rand.NewPCG(seed, 14)), topic: testenv.Topic(t, 2), clock: time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC)}
			s.design = design{source: "events", table: "totals", window: drawnWindows[seed%3], aggregates: []int{1, 3}, keyed: seed%2 == 0}
			s.Job = harness.NewJob(t, s.design.sql(s.topic))
			s.Query("CREATE TABLE input (k text, v int, ts timestamp); CREATE TABLE kept (spelling jsonb)")
			for step := range 6 {
				s.produce()
				s.RunToEnd()
				s.compare()
				if step > 0 && s.random.IntN(2) == 0 {
					s.trim()
				}
				s.edit()
				s.compare()
			}
			expectTidy(s.DB)
		})
	}
}

// produce sends some minutes of events, out of order by up to the watermark's delay.
func (s *story) produce() {
	var messages [2][]string
	var rows []string
	for range 100 {
		s.clock = s.clock.Add(time.Duration(s.random.IntN(6)) * time.Second)
		at := s.clock.Add(-time.Duration(s.random.IntN(3)) * time.Second)
		k, v, partition := "k"+fmt.Sprint(s.random.IntN(3)), s.random.IntN(6), s.random.IntN(2)
		messages[partition] = append(messages[partition], fmt.Sprintf(`{"k":%q,"v":%d,"ts":%q}`, k, v, at.Format(time.DateTime)))
		rows = append(rows, fmt.Sprintf("('%s', %d, '%s')", k, v, at.Format(time.DateTime)))
		s.times[partition] = append(s.times[partition], at)
	}
	for partition, values := range messages {
		testenv.Produce(s.t, s.topic, int32(partition), values...)
	}
	s.Query("INSERT INTO input VALUES " + strings.Join(rows, ", "))
}

// trim deletes some of a partition's records, from before the last that were produced.
func (s *story) trim() {
	partition := s.random.IntN(2)
	const spared = 65
	s.trimmed[partition] = max(s.trimmed[partition], 1+s.random.IntN(max(len(s.times[partition])-spared, 1)))
	trim(s.t, s.topic, int32(partition), int64(s.trimmed[partition]))
}

var appliesFrom = regexp.MustCompile(`applies from ([-0-9]+ [:0-9]+)`)

func (s *story) edit() {
	next, rebuilds := s.design.edited(s.random)
	s.t.Logf("edit to %+v; trimmed to %v", next, s.trimmed)
	s.Write(next.sql(s.topic))
	isTrimmed := s.trimmed != [2]int{}
	switch {
	case !rebuilds:
		s.RunToEnd()
	case next.allTime && !s.design.allTime && isTrimmed:
		s.Start("--rebuild").Exits(1, "has no window")
		s.Write(s.design.sql(s.topic))
		return
	case next.allTime && !s.design.allTime:
		s.rebuild()
	default:
		s.Query("CREATE TABLE before AS TABLE " + s.design.table)
		said := appliesFrom.FindStringSubmatch(s.rebuild())
		require.Equal(s.t, isTrimmed, said != nil)
		if isTrimmed {
			s.keepUntil(said[1])
		}
		s.Query("DROP TABLE before")
	}
	if next.table != s.design.table { // the columns that the job no longer writes stay behind
		s.Query("TRUNCATE kept; INSERT INTO kept SELECT jsonb_strip_nulls(to_jsonb(old)) FROM (SELECT w, k, " + s.columns() + " FROM " + s.design.table +
			" WHERE w < '" + s.from.Format(time.DateTime) + "') AS old")
	}
	s.design = next
}

// rebuild kills a rebuild at some point, has another finish it, and returns their logs.
func (s *story) rebuild() string {
	moment := []string{
		"SELECT FROM pgweir.rebuilds",
		"SELECT FROM pgweir.rebuild_status WHERE done > 0",
		"SELECT FROM pg_stat_activity WHERE datname = current_database() AND backend_xid IS NOT NULL AND query ~ 'ALTER TABLE|ANALYZE|deleted0'",
	}[s.random.IntN(3)]
	killed := s.Start("--rebuild", "--until-end")
	harness.Eventually(s.t, "the moment to kill", func() bool { return !killed.Running() || len(s.Query(moment)) > 0 })
	killed.Kill()
	return killed.Log() + s.RunToEnd("--rebuild").Log()
}

// keepUntil notes the rows that a rebuild has said it keeps. They must be no more than the windows
// near the deleted records.
func (s *story) keepUntil(said string) {
	var err error
	s.from, err = time.Parse(time.DateTime, said)
	require.NoError(s.t, err)
	var firstLeft time.Time
	for partition, offset := range s.trimmed {
		if offset > 0 {
			firstLeft = slices.MaxFunc(append([]time.Time{firstLeft}, s.times[partition][offset:offset+3]...), time.Time.Compare)
		}
	}
	require.LessOrEqual(s.t, s.from.Sub(firstLeft), 2*time.Minute+2*time.Second)
	s.Query("TRUNCATE kept; INSERT INTO kept SELECT jsonb_strip_nulls(to_jsonb(before)) FROM before WHERE w < '" + said + "'")
}

func (s *story) columns() string {
	return s.design.listed(func(i int) string { return fmt.Sprint("c", i) })
}

// compare checks the tables against the batch queries, and against the rows that were to be kept.
func (s *story) compare() {
	from := "'" + s.from.Format(time.DateTime) + "'"
	s.Expect("SELECT w, k, "+s.columns()+" FROM "+s.design.table+" WHERE w >= "+from, s.Query("SELECT * FROM ("+s.design.batch()+") AS batch WHERE w >= "+from)...)
	s.Expect("SELECT jsonb_strip_nulls(to_jsonb(t)) FROM "+s.design.table+" AS t WHERE w < "+from, s.Query("TABLE kept")...)
	if s.design.allTime {
		s.Expect("TABLE ever", s.Query("SELECT k, sum(v) FROM input GROUP BY k")...)
	}
}
