package changes

import "testing"

func TestDeletedOutliersLeaveNoTraceInASum(t *testing.T) {
	const columns = "one INT, total DOUBLE, spread DOUBLE"
	job := postgresJob(t, `CREATE TABLE items (id int PRIMARY KEY, d float8, ts timestamp DEFAULT '2024-05-01');
		INSERT INTO items VALUES (1, 1.5), (2, 3.4e38), (3, 1.1e37), (4, 4.5)`,
		items("id INT, d DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts"+byID, fromPostgres)+
			into("totals", columns+", PRIMARY KEY (one) NOT ENFORCED", "SELECT 1, SUM(d), VAR_POP(d) FROM items")+
			into("visits", columns, `SELECT 1, SUM(d), VAR_POP(d) FROM SESSION(TABLE items, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
				GROUP BY window_start, window_end`))
	job.RunToEnd()
	job.Query("DELETE FROM items WHERE id IN (2, 3)")
	job.RunToEnd()
	job.Expect("TABLE totals", "1|6|2.25")
	job.Expect("TABLE visits", "1|6|2.25")
}
