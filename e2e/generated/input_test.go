package generated

import (
	"fmt"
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

// input draws each table's messages. State is filed by the minute, so the times lie on both sides
// of a whole minute, or of three if state is to expire.
func (g *generator) input() input {
	in := input{topics: map[source.Partition][]source.Record{}, batchTables: `
		CREATE TABLE IF NOT EXISTS zones AS SELECT * FROM (VALUES (1, 'a'), (2, 'b'), (2, 'z')) AS given (id, name);`}
	minutes, most := 1, 14
	if g.keeping != forGood {
		minutes, most = 3, 22
	}
	const secondsInUse = 30
	timeAt := func(place int) int { return 1000 * (45 + 60*(place/secondsInUse) + place%secondsInUse) }
	tied := func() int { return timeAt(g.IntN(minutes*secondsInUse/2) * 2) }

	var ties, distinct []row
	for range g.IntN(most) {
		if len(ties) > 0 && g.IntN(4) == 0 {
			ties = append(ties, ties[g.IntN(len(ties))])
		} else {
			ties = append(ties, g.row(tied()))
		}
	}
	for _, place := range g.Perm(minutes * secondsInUse)[:g.IntN(most)] {
		distinct = append(distinct, g.row(timeAt(place)))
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
	in.addTable("changes")
	for _, r := range table {
		in.addRow("changes", r, 0, 0)
	}
	return in
}

// produce sends rows in no order, in the order of their times, or in that order but for a few stragglers.
func (g *generator) produce(in *input, topic string, rows []row) {
	if g.keeping != forGood || g.IntN(3) == 0 {
		slices.SortStableFunc(rows, func(a, b row) int { return strings.Compare(a[3], b[3]) })
	}
	for i := range rows {
		if g.keeping == untilUntouched && g.IntN(5) == 0 {
			straggler := rows[i]
			rows = append(slices.Delete(rows, i, i+1), straggler)
		}
	}
	in.addTable(topic)
	for _, r := range rows {
		partition := g.IntN(partitions)
		in.addRow(topic, r, partition, in.append(topic, partition, "{"+r.fields()+"}"))
	}
}

func (in *input) append(topic string, number int, message string) (offset int) {
	partition := source.Partition{Topic: topic, Number: int32(number)}
	offset = len(in.topics[partition])
	in.topics[partition] = append(in.topics[partition], source.Record{Offset: int64(offset), Value: []byte(message)})
	return offset
}

func (in *input) addTable(name string) {
	in.batchTables += fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %s (k int, s text COLLATE "C", v bigint, ts timestamp, partition int, record_offset bigint);
		DELETE FROM %[1]s;`, name)
}

func (in *input) addRow(table string, r row, partition, offset int) {
	values := strings.ReplaceAll(strings.Join(r[:], ", "), `"`, "'")
	in.batchTables += fmt.Sprintf("INSERT INTO %s VALUES (%s, %d, %d);", table, values, partition, offset)
}
