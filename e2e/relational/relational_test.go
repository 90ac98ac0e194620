// Package relational runs the cases of testdata/relational, from shuffled input.
package relational

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"pgweir/e2e/harness"
	"pgweir/internal/conformance"
	"pgweir/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var seed = flag.Uint64("seed", 0, "shuffles the input in another way")

const (
	root       = "../../testdata/relational"
	partitions = 3
	runs       = 3
	// changeStream is the one table whose messages keep their order.
	changeStream = "accounts"
)

func TestRelational(t *testing.T) {
	files, err := filepath.Glob(root + "/cases/*.sql")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".sql")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, err := conformance.ReadRows(root + "/cases/" + name + ".jsonl")
			require.NoError(t, err)
			got := runCase(t, read(t, file), rand.New(rand.NewPCG(*seed, xxhash.Sum64String(name))))
			require.NoError(t, conformance.Compare(want, got))
		})
	}
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

var topicOption = regexp.MustCompile(`\$\{TOPIC\}_(\w+)`)

// runCase gives a job its messages over several runs, with its topics out of step.
func runCase(t *testing.T, query string, random *rand.Rand) []conformance.Row {
	var batches [runs][]*kgo.Record
	tables := topicOption.ReplaceAllStringFunc(read(t, root+"/tables.sql"), func(option string) string {
		table := topicOption.FindStringSubmatch(option)[1]
		if !strings.Contains(query, table) {
			return "unused"
		}
		topic := testenv.Topic(t, partitions)
		for run, records := range split(messages(t, table, topic, random), random) {
			batches[run] = append(batches[run], records...)
		}
		return topic
	})
	db := harness.NewDB(t)
	brokers := testenv.Kafka(t)
	job := harness.NewJobOn(db, brokers, tables+query, "KAFKA_BROKERS="+strings.Join(brokers, ","), "JDBC_URL="+db.URL)
	for _, records := range batches {
		testenv.ProduceRecords(t, records...)
		job.RunToEnd()
	}
	db.Expect("SELECT reason FROM pgweir.refused_rows")
	rows, err := conformance.ReadTable(t.Context(), db.URL, conformance.ResultTable)
	require.NoError(t, err)
	return rows
}

// messages returns a table's messages, shuffled over the partitions.
func messages(t *testing.T, table, topic string, random *rand.Rand) (records []*kgo.Record) {
	for line := range strings.Lines(read(t, root+"/data/"+table+".jsonl")) {
		records = append(records, &kgo.Record{Topic: topic, Value: []byte(strings.TrimSpace(line))})
	}
	if table == changeStream {
		return records
	}
	random.Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	for _, record := range records {
		record.Partition = random.Int32N(partitions)
	}
	return records
}

// split cuts records into a part for each run. A part may be empty.
func split(records []*kgo.Record, random *rand.Rand) (parts [runs][]*kgo.Record) {
	ends := []int{len(records)}
	for range runs - 1 {
		ends = append(ends, random.IntN(len(records)+1))
	}
	slices.Sort(ends)
	start := 0
	for run, end := range ends {
		parts[run] = records[start:end]
		start = end
	}
	return parts
}
