package tools

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pgweir/e2e/manual"
	"pgweir/internal/testenv"
)

// follow runs one of a page's commands, and returns what it printed. The desk's own
// servers stand in for those that the page sets up; package compose tests those commands.
func (d *desk) follow(words []string) string {
	d.Helper()
	if words[0] != "pgweir" {
		return ""
	}
	args := words[1:]
	if flag := slices.Index(args, "--http"); flag >= 0 {
		args[flag+1] = "0" // any free port
		job := d.start(args...)
		d.await200(job.await(`http://127\.0\.0\.1:\d+`) + "/healthz")
		job.interrupt()
		return job.printed()
	}
	return d.run(args...).stdout
}

func (d *desk) await200(url string) {
	d.Helper()
	require.EventuallyWithT(d, func(c *assert.CollectT) {
		response, body := get(c, url, "localhost")
		assert.Equal(c, http.StatusOK, response.StatusCode, body)
	}, patience, poll)
}

// TestReadme runs the README's job on its file, and then on servers, and expects the rows that it shows.
func TestReadme(t *testing.T) {
	d := newDesk(t)
	topic := testenv.Topic(t, 3)
	var shown, printed []string
	for _, block := range manual.Blocks(t, manual.Readme) {
		block.Text = strings.ReplaceAll(block.Text, "taxi-rides", topic)
		switch block.Language {
		case "sql":
			d.write("hourly.sql", block.Text)
		case "csv":
			d.write("rides.csv", block.Text)
		case "text":
			shown = append(shown, block.Text)
		default:
			require.Equal(t, "sh", block.Language)
			for _, words := range block.Commands() {
				printed = append(printed, d.follow(words))
			}
		}
	}
	require.NotEmpty(t, shown)
	require.Subset(t, printed, shown)
	require.Equal(t, "2026-03-01 09:00:00|Harlem|2|21\n2026-03-01 10:00:00|Harlem|1|20", d.query("SELECT * FROM hourly ORDER BY 1"))
}

type trip struct {
	Pickup time.Time `parquet:"lpep_pickup_datetime,timestamp(microsecond:local)"`
	Zone   int32     `parquet:"PULocationID"`
	Miles  float64   `parquet:"trip_distance"`
	Tip    float64   `parquet:"tip_amount"`
}

// TestTutorial follows the tutorial on made-up trips in no order, and has Postgres
// work out the same answers in batch.
func TestTutorial(t *testing.T) {
	d, topic, random := newDesk(t), testenv.Topic(t, 3), rand.New(rand.NewPCG(1, 2))
	trips, values := make([]trip, 2000), []string{}
	for i := range trips {
		at := time.Date(2025, 10, 16, 0, 0, random.IntN(86400), 0, time.UTC)
		trips[i] = trip{at, 1 + random.Int32N(5), float64(random.IntN(1000)) / 100, float64(random.IntN(900)) / 100}
		values = append(values, fmt.Sprintf("(timestamp '%s', %d, %.2f, %.2f)", at.Format(time.DateTime), trips[i].Zone, trips[i].Miles, trips[i].Tip))
	}
	d.query("CREATE TABLE truth (at, zone, miles, tip) AS VALUES " + strings.Join(values, ","))

	var answers, printed []string
	for _, block := range manual.Blocks(t, manual.Tutorial) {
		block.Text = strings.ReplaceAll(block.Text, "green-trips", topic)
		firstLine, _, _ := strings.Cut(block.Text, "\n")
		name, isJob := strings.CutPrefix(firstLine, "-- ")
		switch {
		case block.Language == "json":
			d.write("late.jsonl", block.Text)
		case isJob:
			d.write(name, block.Text)
		case block.Language == "sql":
			answers = append(answers, d.query(block.Text))
		default:
			require.Equal(t, "sh", block.Language)
			for _, words := range block.Commands() {
				if words[0] == "curl" { // the made-up trips stand in for the download
					require.NoError(t, parquet.WriteFile(filepath.Join(d.dir, path.Base(words[len(words)-1])), trips))
				}
				printed = append(printed, d.follow(words))
			}
		}
	}

	long := d.query("SELECT count(*) FROM truth WHERE miles > 5")
	require.Equal(t, []string{
		long,
		d.query(`SELECT count(DISTINCT (date_trunc('hour', at), zone)), count(*) FROM truth;
			SELECT date_bin('5 min', at, 'epoch'), zone, count(*) FROM truth GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 1;
			SELECT date_trunc('hour', at), sum(tip) FROM truth GROUP BY 1 ORDER BY 2 DESC LIMIT 1`),
		fmt.Sprint(4 * len(trips)),
		d.query(`WITH gaps AS (SELECT zone, at, at - lag(at) OVER (PARTITION BY zone ORDER BY at) > '5 min' AS opens FROM truth),
				numbered AS (SELECT zone, count(*) FILTER (WHERE opens) OVER (PARTITION BY zone ORDER BY at) AS session FROM gaps)
			SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM numbered GROUP BY zone, session) AS sessions`),
		d.query("SELECT sum(tip) + 100 FROM truth WHERE date_trunc('hour', at) = '2025-10-16 18:00'"),
	}, answers)
	require.True(t, slices.ContainsFunc(printed, func(out string) bool { return strings.HasSuffix(out, "("+long+" rows in long_trips)\n") }))
}

// TestManualQueries keeps the queries of the reference pages in step with the schema.
func TestManualQueries(t *testing.T) {
	d, topic := newDesk(t), testenv.Topic(t, 1)
	d.job(topic, "", windowed(hours, onClose))
	testenv.Produce(t, topic, 0, event("14:00:00"), "oops")
	d.run("run", "job.sql", "--name", "hourly_revenue", "--until-end")
	for _, page := range []string{"monitoring.md", "troubleshooting.md"} {
		queries := slices.DeleteFunc(manual.Blocks(t, "docs/"+page), func(block manual.Block) bool { return block.Language != "sql" })
		require.NotEmpty(t, queries, page)
		for _, block := range queries {
			d.query(block.Text)
		}
	}
}
