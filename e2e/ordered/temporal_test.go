package ordered

import (
	"fmt"
	"testing"
	"time"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

func order(id int, clock string) string {
	return fmt.Sprintf(`{"order_id":%d,"product":"tea","quantity":2,"ordered_at":"2024-05-01 %s:00"}`, id, clock)
}

func TestPriceAtOrderTimeExample(t *testing.T) {
	t.Parallel()
	orders, prices := testenv.Topic(t, 1), testenv.Topic(t, 1)
	job := example(t, "price_at_order_time", "'orders'", "'"+orders+"'", "'prices'", "'"+prices+"'")
	const tea = `{"product":"tea"}`
	send(t, prices, 10, tea, `{"price":4,"valid_from":"2024-05-01 09:10:00"}`)
	send(t, prices, 30, tea, `{"price":6,"valid_from":"2024-05-01 09:30:00"}`)
	send(t, prices, 40, tea, "")
	testenv.Produce(t, orders, 0, order(1, "09:05"), order(2, "09:10"), order(3, "09:25"), order(4, "09:35"), order(5, "09:45"))
	job.RunToEnd()
	job.Expect("TABLE order_costs", "1|NULL|NULL", "2|4.00|8.00", "3|4.00|8.00", "4|6.00|12.00", "5|NULL|NULL")

	send(t, prices, 50, tea, `{"price":5,"valid_from":"2024-05-01 09:20:00"}`)
	testenv.Produce(t, orders, 0, order(6, "09:15"))
	job.RunToEnd()
	job.Expect("TABLE order_costs", "1|NULL|NULL", "2|4.00|8.00", "3|5.00|10.00", "4|6.00|12.00", "5|NULL|NULL", "6|4.00|8.00")
	job.Expect("TABLE pgweir.dead_letters")
}

func ordersTable(topic string) string {
	return `CREATE TABLE orders (order_id BIGINT, product STRING, ordered_at TIMESTAMP(3), now AS PROCTIME(),
		WATERMARK FOR ordered_at AS ordered_at) ` + kafka(topic, "json")
}

func TestEachDebeziumChangeIsAVersion(t *testing.T) {
	t.Parallel()
	orders, prices := testenv.Topic(t, 1), testenv.Topic(t, 1)
	job := harness.NewJob(t, ordersTable(orders)+`
		CREATE TABLE prices (product STRING, price INT, changed_at TIMESTAMP_LTZ(3) METADATA FROM 'value.source.timestamp',
			PRIMARY KEY (product) NOT ENFORCED, WATERMARK FOR changed_at AS changed_at) `+kafka(prices, "debezium-json")+
		result("order_id BIGINT, price INT")+`
		CREATE VIEW low_prices AS SELECT * FROM prices WHERE price < 9;
		INSERT INTO result SELECT order_id, price FROM orders JOIN low_prices FOR SYSTEM_TIME AS OF ordered_at AS p ON p.product = orders.product;`)
	change := func(minute int, op, image, product string, price int) string {
		return fmt.Sprintf(`{"op":%q,%q:{"product":%q,"price":%d},"source":{"ts_ms":%d}}`, op, image, product, price, 1714554000000+minute*60_000)
	}
	testenv.Produce(t, prices, 0,
		change(0, "c", "after", "tea", 7), change(0, "u", "after", "tea", 3), change(10, "u", "after", "tea", 9),
		change(20, "d", "before", "tea", 9), change(20, "c", "after", "tea", 5), change(30, "d", "before", "tea", 5))
	testenv.Produce(t, orders, 0, order(1, "09:05"), order(2, "09:15"), order(3, "09:25"), order(4, "09:35"))
	job.RunToEnd()
	job.Expect("TABLE result", "1|3", "3|5")
	job.Expect("TABLE pgweir.dead_letters")
}

func TestAProcessingTimeJoinGoesByTheMessagesTimestamps(t *testing.T) {
	t.Parallel()
	orders, prices := testenv.Topic(t, 1), testenv.Topic(t, 1)
	job := harness.NewJob(t, ordersTable(orders)+`CREATE TABLE prices (product STRING, price INT) `+kafka(prices, "json")+
		result("order_id BIGINT, price INT")+`
		INSERT INTO result SELECT order_id, price FROM orders LEFT JOIN prices FOR SYSTEM_TIME AS OF now AS p ON p.product = orders.product;`)
	for id, minute := range []int{5, 15, 25} {
		send(t, orders, minute, "", order(id, "00:00"))
	}
	job.RunToEnd()
	job.Expect("TABLE result", "0|NULL", "1|NULL", "2|NULL")
	send(t, prices, 10, "", `{"product":"tea","price":4}`)
	send(t, prices, 20, "", `{"product":"tea","price":9}`)
	send(t, prices, 20, "", `{"product":"tea","price":6}`)
	job.RunToEnd()
	job.Expect("TABLE result", "0|NULL", "1|4", "2|6")
}

func TestAPostgresTableIsVersionedByItsCommits(t *testing.T) {
	t.Parallel()
	orders := testenv.Topic(t, 1)
	job := harness.NewJob(t, `SET 'pgweir.emit' = 'on-update';`+ordersTable(orders)+`
		CREATE TABLE prices (product STRING, price INT, changed_at TIMESTAMP_LTZ(3) METADATA FROM 'op_ts',
			PRIMARY KEY (product) NOT ENFORCED, WATERMARK FOR changed_at AS changed_at)
		WITH ('connector' = 'postgres-cdc', 'hostname' = 'postgres', 'database-name' = 'postgres', 'table-name' = 'prices');`+
		result("order_id BIGINT, price INT")+`
		INSERT INTO result SELECT order_id, price FROM orders LEFT JOIN prices FOR SYSTEM_TIME AS OF ordered_at AS p ON p.product = orders.product;`)
	job.Query("CREATE TABLE prices (product text PRIMARY KEY, price int); INSERT INTO prices VALUES ('tea', 4)")
	soon := time.Now().UTC().Add(20 * time.Minute).Format(time.DateTime)
	testenv.Produce(t, orders, 0, order(1, "09:00"), `{"order_id":2,"product":"tea","ordered_at":"`+soon+`"}`)
	job.Start()
	job.Await("TABLE result", "1|4", "2|4")
	job.Query("UPDATE prices SET price = 9; DELETE FROM prices; INSERT INTO prices VALUES ('tea', 6)")
	job.Await("TABLE result", "1|4", "2|6")
	job.Query("DELETE FROM prices")
	job.Await("TABLE result", "1|4", "2|NULL")
}
