package tools

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
	"pgweir/pgstate/status"
)

// stretch is an answer of results.json.
type stretch struct {
	status.Results
	Shown int
	Older *status.Cursor
}

func (d *desk) stretch(page string, query url.Values) (found stretch) {
	d.Helper()
	require.EventuallyWithT(d, func(c *assert.CollectT) {
		var answer struct{ Value *stretch }
		_, body := get(c, page+"/results.json?"+query.Encode(), "")
		require.NoError(c, json.Unmarshal([]byte(body), &answer))
		require.NotNil(c, answer.Value, body)
		found = *answer.Value
	}, patience, poll)
	return found
}

// pageThrough returns all the rows that the page lists, from the newest to the oldest, as desk.query does.
func (d *desk) pageThrough(page string, query url.Values) string {
	var lines []string
	for {
		found := d.stretch(page, query)
		for _, row := range found.Cells[:found.Shown] {
			cells := make([]string, len(row))
			for i, cell := range row {
				if cell != nil {
					cells[i] = *cell
				}
			}
			lines = append(lines, strings.Join(cells, "|"))
		}
		if found.Older == nil {
			return strings.Join(lines, "\n")
		}
		query.Set("until", found.Older.Until)
		query.Set("skip", strconv.Itoa(found.Older.Skip))
	}
}

// Paging gives each row once, with an index on the time or without, and with windows larger than a page.
func TestPagingThroughResults(t *testing.T) {
	for name, index := range map[string]string{"indexed": "CREATE INDEX ON counts (window_start, k)", "sorted": ""} {
		t.Run(name, func(t *testing.T) {
			d, topic := newDesk(t), testenv.Topic(t, 1)
			d.query(`CREATE TABLE counts AS
				SELECT timestamp '2025-10-01' + nullif(hour, 0) * interval '1 hour' AS window_start, 'k' || n AS k, n::bigint
				FROM generate_series(0, 15) AS hour, generate_series(1, 1 + hour * hour * 7 % 29) AS n ORDER BY md5(hour || ' ' || n);` + index)
			d.job(topic, "", windowed(hours, onClose))
			page := d.start("run", "job.sql", "--http", "0").await(`url=(\S+)`)
			const order = " ORDER BY window_start DESC NULLS LAST, k"
			require.Equal(t, d.query("SELECT * FROM counts"+order), d.pageThrough(page, url.Values{"table": {"counts"}}))
			require.Equal(t, d.query("SELECT * FROM counts WHERE k = 'k1'"+order), d.pageThrough(page, url.Values{"table": {"counts"}, "is.k": {"k1"}}))
			require.Empty(t, d.pageThrough(page, url.Values{"table": {"counts"}, "is.k": {`' OR true --\`}}))
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				_, body := get(c, page+"/results.json?table=counts&is.n=many", "")
				require.Contains(c, body, "the filter doesn't fit its column")
			}, patience, poll)
		})
	}
}

func TestLargeTableWithoutAnIndexShowsItsLastRows(t *testing.T) {
	d, topic := newDesk(t), testenv.Topic(t, 1)
	d.query("CREATE TABLE copies WITH (fillfactor = 10) AS SELECT 'old' AS k, v FROM generate_series(1, 30000) AS v")
	d.job(topic, "", copyRows)
	found := d.stretch(d.start("run", "job.sql", "--http", "0").await(`url=(\S+)`), url.Values{"table": {"copies"}})
	require.Equal(t, "30000", *found.Cells[0][1])
	require.Contains(t, found.Caveat, "the rows stored last")
}

// A sliding window that a late event reaches before it is published is not corrected by that.
func TestOnlyRewrittenRowsAreMarkedCorrected(t *testing.T) {
	d, topic := newDesk(t), testenv.Topic(t, 1)
	d.job(topic, "", windowed(`HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '30' MINUTE, INTERVAL '1' HOUR)`, onClose))
	page := d.start("run", "job.sql", "--http", "0", "--set", neverIdle).await(`url=(\S+)`)
	other := strings.Replace(event("14:10:00"), `"a"`, `"b"`, 1)
	for i, events := range [][]string{{other, event("14:10:00"), event("14:40:00")}, {event("14:20:00")}, {event("15:10:00")}} {
		testenv.Produce(t, topic, 0, events...)
		require.EqualValues(t, 3+i, d.awaitRecords(int64(3+i)).Counted)
	}
	found := d.stretch(page, url.Values{"table": {"counts"}})
	var rows []string
	for i, row := range found.Cells {
		rows = append(rows, fmt.Sprint((*row[0])[11:16], " ", *row[1], " ", *row[2], " ", found.Corrected[i]))
	}
	require.Equal(t, []string{"14:00 a 3 false", "14:00 b 1 false", "13:30 a 2 true", "13:30 b 1 false"}, rows)
}

func (d *desk) awaitRecords(records int64) (job status.Job) {
	require.EventuallyWithT(d, func(c *assert.CollectT) {
		job = d.awaitStatus("running", ".*")
		assert.Equal(c, records, job.Records)
	}, patience, poll)
	return job
}

// The INSERTs' figures add up to the job's, through refusals by a table and a replay.
func TestFiguresOfEachInsertAndOperator(t *testing.T) {
	d, topic := newDesk(t), testenv.Topic(t, 1)
	d.query("CREATE TABLE copies (k text, v integer CONSTRAINT small CHECK (v < 5))")
	d.job(topic, "", windowed(hours, "WHERE v > 0 "+onClose)+";"+copyRows)
	testenv.Produce(t, topic, 0, event("14:00:00"), "oops", `{"k":"a","v":7,"ts":"2025-10-01 14:00:00"}`, `{"k":"a","v":0,"ts":"2025-10-01 14:00:00"}`)
	const figures = "SELECT insert_name, records, counted, filtered, rejected, published FROM pgweir.inserts ORDER BY 1"
	d.run("run", "job.sql", "--until-end")
	require.Equal(t, "copies|4|2|0|2|2\ncounts|4|2|1|1|1", d.query(figures))
	require.Regexp(t, `1 +counts +TUMBLE +2 +1 +\d+ KiB +every window so far is published`, d.run("status").stdout)

	d.query("ALTER TABLE copies DROP CONSTRAINT small")
	d.run("replay", "job.sql")
	require.Equal(t, "copies|4|3|0|1|3\ncounts|4|2|1|1|1", d.query(figures))
	require.Equal(t, "5|1|2|4", d.query("SELECT counted, filtered, rejected, published FROM pgweir.status"))
}

func TestVersion(t *testing.T) {
	d := &desk{TB: t, dir: t.TempDir()}
	require.Regexp(t, `^pgweir \S+\ncommit \w+.*\nbuilt with go1\.`, d.run("version").stdout)
}
