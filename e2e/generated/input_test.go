package generated

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pgweir/internal/source"
)

// The topic ties has equal times and equal rows, and in distinct_times no two times are the same.
// The topic changes is a table of changes, and zones is looked up.
const sourceTables = `
CREATE TABLE ties (k INT, s STRING, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND)
WITH ('connector' = 'kafka', 'topic' = 'ties', 'properties.bootstrap.servers' = 'unused:9092', 'format' = 'json');
CREATE TABLE distinct_times WITH ('topic' = 'distinct_times') LIKE ties;
CREATE TABLE changes (id INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('topic' = 'changes', 'format' = 'debezium-json') LIKE ties;
CREATE TABLE zones (id INT, name STRING) WITH ('connector' = 'jdbc', 'table-name' = 'zones');`

const partitions = 2

type input struct {
	topics      map[source.Partition][]source.Record
	batchTables string // SQL that makes the same tables in Postgres
}

// row has the values of k, s, v and ts, as JSON.
type row [4]string

func (g *generator) row(millis int) row {
	at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(millis) * time.Millisecond)
	return row{
		g.oneOf("1", "1", "2", "2", "3", "4", "null"), g.oneOf(`"a"`, `"a"`, `"b"`, `"c"`, "null"),
		g.oneOf("0", "1", "1", "2", "3", "5", "8", "null"), at.Format(`"2006-01-02 15:04:05.000"`),
	}
}

func (r row) fields() string {
	return fmt.Sprintf(`"k":%s,"s":%s,"v":%s,"ts":%s`, r[0], r[1], r[2], r[3])
}

// input draws each table's messages. Their times are in no order, or nearly in order, and span two minutes.
func (g *generator) input() input {
	const seconds = 40
	in := input{topics: map[source.Partition][]source.Record{}, batchTables: `
		DROP TABLE IF EXISTS ties, distinct_times, changes, zones;
		CREATE TABLE zones (id int, name text); INSERT INTO zones VALUES (1, 'a'), (2, 'b'), (2, 'z');`}
	// The times lie on both sides of a whole minute, where state is cut.
	tied := func() int { return 1000 * (seconds + g.IntN(seconds/2)*2) }

	var ties, distinct []row
	for range g.IntN(14) {
		if len(ties) > 0 && g.IntN(4) == 0 {
			ties = append(ties, ties[g.IntN(len(ties))])
		} else {
			ties = append(ties, g.row(tied()))
		}
	}
	for _, second := range g.Perm(seconds)[:g.IntN(14)] {
		distinct = append(distinct, g.row(1000*(seconds+second)))
	}
	for topic, rows := range map[string][]row{"ties": ties, "distinct_times": distinct} {
		in.addTable(topic, rows)
	}
	g.produce(&in, "ties", ties)
	g.produce(&in, "distinct_times", distinct)

	table := map[int]row{}
	for range g.IntN(25) {
		id := g.IntN(8)
		before, after, op := "null", "null", "c"
		if old, exists := table[id]; exists {
			before, op = fmt.Sprintf(`{"id":%d,%s}`, id, old.fields()), g.oneOf("u", "u", "d")
		}
		delete(table, id)
		if op != "d" {
			table[id] = g.row(tied())
			after = fmt.Sprintf(`{"id":%d,%s}`, id, table[id].fields())
		}
		in.append("changes", id%partitions, fmt.Sprintf(`{"op":%q,"before":%s,"after":%s}`, op, before, after))
	}
	in.addTable("changes", slices.Collect(maps.Values(table)))
	return in
}

func (g *generator) produce(in *input, topic string, rows []row) {
	if g.IntN(3) == 0 {
		slices.SortFunc(rows, func(a, b row) int { return strings.Compare(a[3], b[3]) })
	}
	for _, r := range rows {
		in.append(topic, g.IntN(partitions), "{"+r.fields()+"}")
	}
}

func (in *input) append(topic string, number int, message string) {
	partition := source.Partition{Topic: topic, Number: int32(number)}
	in.topics[partition] = append(in.topics[partition], source.Record{Offset: int64(len(in.topics[partition])), Value: []byte(message)})
}

func (in *input) addTable(name string, rows []row) {
	in.batchTables += fmt.Sprintf(`CREATE TABLE %s (k int, s text COLLATE "C", v bigint, ts timestamp);`, name)
	for _, r := range rows {
		in.batchTables += fmt.Sprintf("INSERT INTO %s VALUES (%s);", name, strings.ReplaceAll(strings.Join(r[:], ", "), `"`, "'"))
	}
}
