package changes

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDeleteOfARowThatTheTopicHasLost(t *testing.T) {
	job := newTopicJob(t, items("id INT, v INT", fromDebezium)+totals)
	job.feed(key(2), created(item(2, 1)), key(3), created(item(3, 2)), key(1), deleted(item(1, 100)), key(1), "")
	job.Expect(`TABLE totals`, "1|2|3")

	job.feed(key(2), "") // compaction has taken the delete, and left its tombstone
	job.Expect(`TABLE totals`, "1|1|2")
}

func TestRowThatIsDeliveredAgainCountsOnce(t *testing.T) {
	job := newTopicJob(t, items("id INT, v INT"+byID, fromDebezium)+totals)
	job.feed("", created(item(1, 5)), "", created(item(1, 5)), "", created(item(2, 1)))
	job.feed("", created(item(2, 1)))
	job.Expect(`TABLE totals`, "1|2|6")
}

func TestDeleteUnderTheDefaultReplicaIdentity(t *testing.T) {
	job := newTopicJob(t, items("id INT, k STRING, v INT", fromDebezium)+
		into("totals", "k STRING, n BIGINT, total INT, PRIMARY KEY (k) NOT ENFORCED", "SELECT k, COUNT(*), SUM(v) FROM items GROUP BY k"))
	job.feed(key(1), created(`{"id":1,"k":"a","v":5}`), key(2), created(`{"id":2,"k":"a","v":1}`), key(1), deleted(`{"id":1,"k":"","v":0}`))
	job.Expect(`TABLE totals`, "a|1|1")
}

const (
	dated   = "id INT, v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"
	perDay  = "SELECT window_start, SUM(v) FROM TUMBLE(TABLE items, DESCRIPTOR(ts), INTERVAL '1' DAY) GROUP BY window_start, window_end"
	dayRows = "SELECT extract(day FROM window_start), total FROM days"
)

var days = into("days", "window_start TIMESTAMP(3), total INT, PRIMARY KEY (window_start) NOT ENFORCED", perDay)

func onDay(id, v, day int) string {
	return fmt.Sprintf(`{"id":%d,"v":%d,"ts":"2026-01-%02d 12:00:00"}`, id, v, day)
}

func TestRetentionKeepsTheWindowsOfRowsInTheTable(t *testing.T) {
	job := newTopicJob(t, "SET 'pgweir.state-retention' = '1 ms';"+items(dated, fromDebezium)+days)
	job.feed(key(1), created(onDay(1, 100, 1)), key(2), created(onDay(2, 50, 1)), key(3), created(onDay(3, 7, 1)), key(4), created(onDay(4, 1, 9)))
	job.feed(key(5), created(onDay(5, 1, 10)))
	job.feed(key(1), deleted(onDay(1, 100, 1)), key(2), updated(onDay(2, 50, 1), onDay(2, 50, 10)))
	job.Expect(dayRows, "1|7", "9|1", "10|51")
	job.Expect(`TABLE pgweir.late_events`)
}

func TestChangeToAFinalWindowIsALateEvent(t *testing.T) {
	job := newTopicJob(t, "SET 'pgweir.allowed-lateness' = '1 h';"+items(dated, fromDebezium)+days)
	job.feed(key(1), created(onDay(1, 100, 1)), key(2), created(onDay(2, 50, 1)), key(3), created(onDay(3, 1, 9)))
	job.feed(key(1), deleted(key(1)), key(2), updated("null", onDay(2, 50, 9)), key(4), created(onDay(4, 4, 1)), key(3), deleted(key(3)))
	job.Expect(dayRows, "1|150", "9|50")
	job.Expect(`SELECT record_offset FROM pgweir.late_events`, "3", "4", "5")
}

func TestRowThatWasNeverCountedIsNotSubtracted(t *testing.T) {
	sum := func(condition string) string {
		return items("id INT, v INT", fromDebezium) +
			into("totals", "one INT, n BIGINT, total INT, PRIMARY KEY (one) NOT ENFORCED", "SELECT 1, COUNT(*), SUM(v) FROM items WHERE "+condition)
	}
	job := newTopicJob(t, sum("v < 100 AND 10 / v > 0"))
	job.feed(key(1), created(item(1, 1)), key(2), created(item(2, 500)), key(3), created(item(3, 0)))
	job.Expect(letters, "1")
	job.Write(sum("v < 1000"))
	job.send(key(2), deleted(item(2, 500)), key(3), deleted(item(3, 0)))
	job.RunToEnd("--accept-change")
	job.Expect(`TABLE totals`, "1|1|1")
	job.Command("replay", job.Path).Exits(0)
	job.Expect(`TABLE totals`, "1|1|1")
	job.Expect(letters, "0")
}

func TestDeadLetterTakesBackTheRowThatItReplaces(t *testing.T) {
	text := func(kind string) string {
		return items("id INT, w "+kind+", v AS CAST(w AS INT)", fromDebezium) + totals + mirror
	}
	job := newTopicJob(t, text("STRING"))
	job.feed(key(1), created(`{"id":1,"w":1}`), key(2), created(`{"id":2,"w":2}`), key(3), created(`{"id":3,"w":3}`))
	job.feed(key(2), updated("null", `{"id":2,"w":"two"}`), key(3), `{"op":"u","aft`)
	job.Expect(`TABLE totals`, "1|1|1")
	job.Expect(`TABLE mirror`, "1|1")
	job.Expect(letters, "2")

	job.Query(`UPDATE pgweir.dead_letters SET payload = CASE record_offset WHEN 3 THEN '` + updated("null", `{"id":2,"w":20}`) +
		`' ELSE '` + updated("null", `{"id":3,"w":30}`) + `' END::bytea`)
	job.Command("replay", job.Path).Exits(0)
	job.Expect(`TABLE totals`, "1|3|51")
	job.Expect(`TABLE mirror`, "1|1", "2|20", "3|30")
}

func TestLetterThatStillFailsIsDroppedOnceItIsSuperseded(t *testing.T) {
	job := newTopicJob(t, items("id INT, v INT", fromDebezium)+totals)
	job.feed(key(1), created(`{"id":1,"v":"one"}`), key(2), created(`{"id":2,"v":"two"}`), key(1), updated("null", item(1, 1)))
	job.Command("replay", job.Path).Wait()
	job.Expect(`SELECT record_offset, reason FROM pgweir.dead_letters`, `1|field v: "two" can't be read as INT`)
	job.Expect(`TABLE totals`, "1|1|1")
}

func TestValueThatDebeziumLeftOutIsKept(t *testing.T) {
	job := newTopicJob(t, items("id INT, v INT, body STRING", fromDebezium)+
		into("mirror", "id INT, v INT, body STRING, size INT"+byID, "SELECT id, v, body, CHAR_LENGTH(body) FROM items")+
		into("mixed", "id INT, label STRING"+byID, "SELECT id, body || CAST(v AS STRING) FROM items"))
	job.feed(key(1), created(`{"id":1,"v":1,"body":"large"}`))
	job.feed(key(1), updated("null", `{"id":1,"v":2,"body":"__debezium_unavailable_value"}`))
	job.Expect(`TABLE mirror`, "1|2|large|5")
	job.Expect(`SELECT insert_name, reason LIKE '%REPLICA IDENTITY FULL%' FROM pgweir.dead_letters`, "mixed|t")
}

func TestUpsertTopic(t *testing.T) {
	job := newTopicJob(t, items("id INT, v INT"+byID, fromUpserts+", 'value.fields-include' = 'EXCEPT_KEY'")+mirror+
		into("ends", "one INT, low INT, high INT, latest INT, PRIMARY KEY (one) NOT ENFORCED", "SELECT 1, MIN(v), MAX(v), LAST_VALUE(v) FROM items"))
	job.feed(key(1), `{"v":1}`, key(2), `{"v":9}`, key(3), `{"v":5}`, key(7), "")
	job.feed(`{ "id": 1 }`, `{"v":3}`, key(2), "")
	job.Expect(`TABLE mirror`, "1|3", "3|5")
	job.Expect(`TABLE ends`, "1|3|5|3")
}

func TestUpsertExample(t *testing.T) {
	sql, err := os.ReadFile("../../examples/upsert_source.sql")
	require.NoError(t, err)
	job := newTopicJob(t, regexp.MustCompile(`'topic' = '[^']*'`).ReplaceAllLiteralString(string(sql), "'topic' = '${ITEMS}'"))
	account := func(id int) string { return strings.Replace(key(id), "id", "account_id", 1) }
	job.feed(account(1), `{"country":"fr","balance":10}`, account(2), `{"country":"fr","balance":70}`,
		account(3), `{"country":"it","balance":1}`, account(2), `{"country":"fr","balance":5.5}`, account(3), "")
	job.Expect(`TABLE balances_by_country`, "fr|2|15.50|10.00")
}
