package sql_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

// sides splits the events into two inputs by the sign of v.
const sides = `CREATE VIEW l AS SELECT * FROM events WHERE v > 0; CREATE VIEW r AS SELECT * FROM events WHERE v < 0;`

var pairs = table("pairs", "l INT, r INT")

func TestUnpaidOrdersExample(t *testing.T) {
	t.Parallel()
	sql, err := os.ReadFile("../../examples/unpaid_orders.sql")
	require.NoError(t, err)
	orders, payments := testenv.Topic(t, 1), testenv.Topic(t, 1)
	job := harness.NewJob(t, neverIdle+strings.NewReplacer("shop_orders", orders, "shop_payments", payments).Replace(string(sql)))
	order := func(id int, clock string) string {
		return fmt.Sprintf(`{"order_id":%d,"amount":9.5,"ordered_at":"2024-05-01 %s"}`, id, clock)
	}
	payment := func(id int, clock string) string {
		return fmt.Sprintf(`{"order_id":%d,"paid_at":"2024-05-01 %s"}`, id, clock)
	}
	testenv.Produce(t, orders, 0, order(1, "09:00:00"), order(2, "09:01:00"), order(3, "09:02:00"), order(4, "09:20:00"))
	testenv.Produce(t, payments, 0, payment(1, "09:15:00"), payment(2, "09:19:00"))
	job.Start()
	job.Await("TABLE unpaid_orders", "2|9.50|2024-05-01 09:01:00", "3|9.50|2024-05-01 09:02:00") // order 4 still has time

	testenv.Produce(t, payments, 0, payment(3, "09:03:00"))
	job.Await("SELECT order_id FROM unpaid_orders", "2")
}

func TestJoinStateIsReadable(t *testing.T) {
	f := newFixture(t, "k STRING, v INT, tags ARRAY<STRING>, price DECIMAL(5, 2)", sides+table("pairs", "tag STRING, price DECIMAL(5, 2)")+
		"INSERT INTO pairs SELECT l.tags[1], r.price FROM l LEFT JOIN r USING (k)")
	f.run(`{"k":"a","v":1,"tags":["x",null]}`, `{"k":"b","v":1}`)
	f.run(`{"k":"a","v":-1,"price":1.5}`)
	f.Expect("TABLE pairs", "x|1.50", "NULL|NULL")
	f.Expect("SELECT side, k, left_tags, right_price * 2, row_count, pgweir_matches FROM pgweir.job_q1_rows",
		`left|a|["x", null]|NULL|1|1`, "left|b|NULL|NULL|1|0", "right|a|NULL|3.00|1|NULL")
}

func TestPairThatCannotBeTestedIsRefused(t *testing.T) {
	f := newFixture(t, eventColumns, sides+pairs+"INSERT INTO pairs SELECT l.v, r.v FROM l JOIN r ON l.k = r.k AND 10 / (l.v + r.v) > 0")
	f.run(event("a", 2, 0), event("a", -1, 0), event("a", -2, 0))
	f.Expect("TABLE pairs", "2|-1")
	f.Expect("SELECT count(*) FROM pgweir.refused_rows", "1")
}

func TestRecordThatNeedsDeletedJoinStateIsLate(t *testing.T) {
	f := newFixture(t, eventColumns, neverIdle+"SET 'pgweir.state-retention' = '0';"+sides+pairs+
		"INSERT INTO pairs SELECT l.v, r.v FROM l LEFT JOIN r ON l.k = r.k AND r.ts BETWEEN l.ts AND l.ts + INTERVAL '20' SECOND")
	f.Start()
	f.feed(event("a", 1, 15), event("a", 2, 25), event("z", 3, 50))
	f.Await("SELECT left_v FROM pgweir.job_q1_rows", "2", "3")

	// The first of these has one partner that is gone and one that isn't.
	f.feed(event("a", -1, 30), event("a", -2, 45))
	f.Expect("TABLE pairs", "1|NULL", "2|-2")
	f.Expect("SELECT count(*) FROM pgweir.late_events", "1")
}

func TestJoinKeysExpire(t *testing.T) {
	f := newFixture(t, eventColumns, "SET 'pgweir.state-retention' = '1 s';"+sides+pairs+
		"INSERT INTO pairs SELECT /*+ STATE_TTL('l' = '1 ms') */ l.v, r.v FROM l JOIN r USING (k)")
	f.Start()
	f.feed(event("a", -1, 0))
	f.feed(event("a", 1, 0))
	f.Await("SELECT side FROM pgweir.job_q1_rows", "right")
	f.feed(event("a", -2, 0))
	f.Expect("TABLE pairs", "1|-1")
}

func TestIntervalJoinInProcessingTime(t *testing.T) {
	f := newFixture(t, eventColumns, sides+pairs+`
		INSERT INTO pairs SELECT l.v, r.v FROM l JOIN r ON l.k = r.k AND r.proc BETWEEN l.proc - INTERVAL '1' HOUR AND l.proc + INTERVAL '1' HOUR;
		INSERT INTO pairs SELECT l.v, r.v FROM l LEFT JOIN r ON l.k = r.k AND r.proc BETWEEN l.proc AND l.proc + INTERVAL '0.1' SECOND`)
	f.Start()
	f.feed(event("a", 1, 0))
	f.Await("TABLE pairs", "1|NULL") // the clock alone has passed the shorter bound
	f.feed(event("a", -1, 0))
	f.Expect("TABLE pairs", "1|NULL", "1|-1")
}

func TestIntervalJoinAcrossChangesOfTheClock(t *testing.T) {
	f := newFixture(t, "k STRING, v INT, ts TIMESTAMP_LTZ(3), WATERMARK FOR ts AS ts", "SET 'table.local-time-zone' = 'Europe/Berlin';"+sides+pairs+
		"INSERT INTO pairs SELECT l.v, r.v FROM l FULL JOIN r ON r.ts BETWEEN l.ts AND l.ts + INTERVAL '10' MINUTE")
	at := func(v int, instant string) string { return fmt.Sprintf(`{"v":%d,"ts":"2024-%s:00Z"}`, v, instant) }
	f.run(at(1, "03-31 00:55"), at(-2, "10-27 01:02"), at(-3, "10-27 01:57"))
	f.run(at(-1, "03-31 01:02"), at(2, "10-27 00:55"))
	f.Expect("TABLE pairs", "1|-1", "2|-2", "NULL|-3")
}

func TestPlainJoinsToAJDBCTable(t *testing.T) {
	f := newFixture(t, eventColumns, zones+table("joined", "form STRING, v INT, name STRING")+`
		INSERT INTO joined SELECT 'comma', v, name FROM events, zones WHERE id = v AND size > 5;
		INSERT INTO joined SELECT 'mirrored', v, name FROM zones AS z (v, name, size) RIGHT JOIN events USING (v)`)
	f.Query(zoneRows)
	f.run(event("c", 3, 1), event("x", 9, 2))
	f.Expect("TABLE joined", "comma|3|east", "mirrored|3|east", "mirrored|3|far east", "mirrored|9|NULL")
}
