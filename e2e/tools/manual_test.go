package tools

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

// blocks returns a manual page's fenced blocks, each as its language and its text.
func blocks(t *testing.T, page string) (list [][2]string) {
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		list = append(list, [2]string{match[1], match[2]})
	}
	return list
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
	require.NoError(t, parquet.WriteFile(filepath.Join(d.dir, "green_tripdata_2025-10.parquet"), trips))
	d.query("CREATE TABLE truth (at, zone, miles, tip) AS VALUES " + strings.Join(values, ","))

	var answers, printed []string
	for _, block := range blocks(t, "tutorial.md") {
		text := strings.ReplaceAll(block[1], "green-trips", topic)
		switch name, isJob := strings.CutPrefix(strings.SplitN(text, "\n", 2)[0], "-- "); {
		case block[0] == "json":
			d.write("late.jsonl", text)
		case isJob:
			d.write(name, text)
		case block[0] == "sql":
			answers = append(answers, d.query(text))
		case !strings.HasPrefix(text, "curl"):
			for line := range strings.Lines(text) {
				words := strings.Fields(line)
				require.Equal(t, "pgweir", words[0])
				printed = append(printed, d.run(words[1:]...).stdout)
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
		queries := slices.DeleteFunc(blocks(t, page), func(block [2]string) bool { return block[0] != "sql" })
		require.NotEmpty(t, queries, page)
		for _, block := range queries {
			d.query(block[1])
		}
	}
}
