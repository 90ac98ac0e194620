package sql_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

// ride is picked up some seconds after 2024-05-01 12:00 UTC.
func ride(zone int, fare float64, seconds int) string {
	return fmt.Sprintf(`{"PULocationID":%d,"DOLocationID":7,"trip_distance":1.5,"total_amount":%g,"tpep_pickup_datetime":%d000}`, zone, fare, 1714564800+seconds)
}

func click(user, page, clock string) string {
	return fmt.Sprintf(`{"user_id":%q,"page":%q,"clicked_at":"2024-05-01 %s"}`, user, page, clock)
}

func order(id, clock, items string) string {
	return fmt.Sprintf(`{"order_id":%q,"order_time":"2024-05-01 %s","items":[%s]}`, id, clock, items)
}

func TestExamples(t *testing.T) {
	rides := []string{ride(1, 10, 0), ride(2, 5, 5), ride(1, 7, 3600), ride(1, 2.5, 15)}
	topicOption := regexp.MustCompile(`'topic' = '[^']*'`)
	for name, c := range map[string]struct {
		setUp    string
		messages []string
		query    string
		want     []string
	}{
		"pass_through": {messages: rides[:2], query: "TABLE processed_rides",
			want: []string{"1|7|1.5|10|2024-05-01 12:00:00", "2|7|1.5|5|2024-05-01 12:00:05"}},
		"hourly_revenue": {messages: rides, query: "TABLE hourly_revenue",
			want: []string{"2024-05-01 12:00:00|1|2|12.5", "2024-05-01 12:00:00|2|1|5", "2024-05-01 13:00:00|1|1|7"}},
		"live_revenue": {messages: rides, query: "SELECT window_start::time, pulocationid, num_trips, total_revenue FROM live_revenue",
			want: []string{"12:00:00|1|1|10", "12:00:00|2|1|5", "12:00:10|1|1|2.5", "13:00:00|1|1|7"}},
		"surge": {messages: append(slices.Repeat([]string{ride(1, 10, 0), ride(1, 15, 180)}, 5), ride(2, 1, 0)),
			query: "SELECT window_end::time, pulocationid, num_trips, average_fare FROM surges",
			want:  []string{"12:04:00|1|10|12.5", "12:05:00|1|10|12.5"}},
		"top_zones": {
			setUp: `CREATE TABLE zones (locationid integer PRIMARY KEY, borough text, zone text, service_zone text);
				INSERT INTO zones VALUES (1, 'North', 'a'), (2, 'North', 'b'), (3, 'North', 'c'), (4, 'North', 'd'), (5, 'South', 'e')`,
			messages: []string{ride(1, 1, 0), ride(2, 1, 0), ride(3, 1, 0), ride(4, 1, 0), ride(4, 1, 1), ride(5, 1, 0), ride(6, 1, 0)},
			query:    "SELECT borough, place, zone, num_trips FROM top_zones",
			want:     []string{"North|1|d|2", "North|2|a|1", "North|3|b|1", "South|1|e|1"}},
		"user_sessions": {
			messages: []string{click("u1", "/b", "09:50:00"), click("u2", "/a", "11:00:00"), click("u1", "/a", "09:00:00"), click("u1", "/b", "09:25:00")},
			query:    "SELECT user_id, session_start::time, session_end::time, clicks, pages, landing_page FROM user_sessions",
			want:     []string{"u1|09:00:00|10:20:00|3|2|/a", "u2|11:00:00|11:30:00|1|1|/a"}},
		"orders": {
			messages: []string{`{"amount":0.1,"order_time":"2024-05-01 09:30:00.250"}`, `{"amount":19.99,"order_time":"2024-05-01 09:30:05"}`,
				`{"amount":0.2,"order_time":"2024-05-01 09:30:04.999"}`},
			query: "SELECT window_start::time, num_orders, total_amount FROM order_totals",
			want:  []string{"09:30:00|2|0.30", "09:30:05|1|19.99"}},
		"line_item_revenue": {
			messages: []string{
				order("o-1", "10:00:01", `{"sku":"tea","quantity":2,"price":3.5},{"sku":"mug","quantity":1,"price":9}`), order("o-2", "09:30:00", ""),
				order("o-3", "10:15:00", `{"sku":"tea","quantity":1,"price":4}`), order("o-4", "10:20:00", `{"sku":"tea","quantity":3,"price":4}`),
				order("o-1", "09:59:59", `{"sku":"tea","quantity":2,"price":3.5},{"sku":"mug","quantity":1,"price":9}`),
			},
			query: "SELECT window_start::time, sku, sold, revenue FROM line_item_revenue",
			want:  []string{"09:00:00|tea|2|7.00", "09:00:00|mug|1|9.00", "10:00:00|tea|4|16.00"}},
		"green_taxi": {
			messages: []string{`{"VendorID":"2","lpep_pickup_datetime":"2025-10-01 00:21:47","passenger_count":"1.0","ehail_fee":"","total_amount":"9.8"}`},
			query:    "SELECT vendorid, lpep_pickup_datetime, lpep_dropoff_datetime, passenger_count, ehail_fee, total_amount FROM green_taxi_trips",
			want:     []string{"2|2025-10-01 00:21:47|NULL|1|NULL|9.8"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sql, err := os.ReadFile("../../examples/" + name + ".sql")
			require.NoError(t, err)
			topic := testenv.Topic(t, 1)
			job := harness.NewJob(t, topicOption.ReplaceAllLiteralString(string(sql), "'topic' = '"+topic+"'"))
			if c.setUp != "" {
				job.Query(c.setUp)
			}
			testenv.Produce(t, topic, 0, c.messages...)
			job.RunToEnd()
			job.Expect(c.query, c.want...)
			job.Expect("TABLE pgweir.dead_letters")
		})
	}
}
