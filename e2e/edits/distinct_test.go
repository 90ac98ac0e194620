package edits_test

import (
	"testing"

	"pgweir/e2e/harness"
)

func TestCallsThatShareTheirValuesLoseOne(t *testing.T) {
	const (
		all  = "COUNT(DISTINCT v), "
		odd  = "SUM(DISTINCT v) FILTER (WHERE SECOND(ts) % 2 = 1), "
		even = "COUNT(DISTINCT v) FILTER (WHERE SECOND(ts) % 2 = 0)"
	)
	f := newFixture(t, windowed("totals", "n BIGINT, odd BIGINT, even BIGINT", all+odd+even, ""))
	f.run(event("a", 1, 1), event("a", 2, 2), event("a", 2, 4), event("a", 3, 5))
	f.Expect("SELECT n, odd, even FROM totals", "3|4|1")
	f.Expect("SELECT value_1 FROM pgweir.job_q1_distinct1", "{1,2,3}")

	f.edit(windowed("totals", "n BIGINT, even BIGINT", all+even, ""))
	f.run(event("a", 1, 6), event("a", 2, 8), event("a", 4, 9))
	f.Expect("SELECT n, even FROM totals", "4|2")

	f.edit(windowed("totals", "even BIGINT", even, ""))
	f.run(event("a", 1, 10), event("a", 4, 12))
	f.Expect("SELECT even FROM totals", "3")
}

func TestPercentilesThatShareTheirValuesLoseOne(t *testing.T) {
	const (
		median  = "PERCENTILE(v, 0.5), "
		highest = "PERCENTILE(v, 1), "
		small   = "PERCENTILE(v, 0.5) FILTER (WHERE v < 5)"
	)
	f := newFixture(t, windowed("totals", "median DOUBLE, highest DOUBLE, small DOUBLE", median+highest+small, ""))
	f.run(event("a", 1, 1), event("a", 3, 2), event("a", 9, 3))
	f.Expect("SELECT median, highest, small FROM totals", "3|9|2")

	f.edit(windowed("totals", "highest DOUBLE, small DOUBLE", highest+small, ""))
	f.refuses("--until-end", "--rebuild")

	f.edit(windowed("totals", "median DOUBLE, small DOUBLE", median+small, ""))
	f.run(event("a", 4, 4), event("a", 8, 5))
	f.Expect("SELECT median, small FROM totals", "4|3")
}

func TestDistinctValuesOfEachTypeAreKnownAgain(t *testing.T) {
	const (
		columns = "a BIGINT, b BIGINT, c BIGINT, d BIGINT, e BIGINT, f BIGINT, g BIGINT, h BIGINT"
		calls   = `COUNT(DISTINCT CAST(v AS FLOAT) / 3), COUNT(DISTINCT CAST(v AS DECIMAL(38, 25))), COUNT(DISTINCT ARRAY[v, NULL]),
			COUNT(DISTINCT CAST(CAST(v AS STRING) AS BYTES)), COUNT(DISTINCT v > 1), COUNT(DISTINCT ts),
			COUNT(DISTINCT CAST(ts AS TIME)), COUNT(DISTINCT REPEAT(k, 3000 * v), CAST(ts AS DATE))`
	)
	f := newFixture(t, windowed("totals", columns, calls, ""))
	f.run(event("a", 1, 1), event("a", 2, 2))
	f.run(event("a", 1, 1), event("a", 2, 2), event("a", 3, 3))
	f.Expect("SELECT a, b, c, d, e, f, g, h FROM totals", "3|3|3|3|2|3|3|3")
}

func TestForgetTakesAValueOutOfItsPage(t *testing.T) {
	f := newFixture(t, table("crowd", "n BIGINT, large BIGINT")+
		"INSERT INTO crowd SELECT COUNT(DISTINCT k), COUNT(DISTINCT k) FILTER (WHERE v > 1) FROM events;"+sums)
	f.run(event("a", 1, 0), event("secret", 2, 1), event("b", 2, 2))
	f.Command("forget", harness.Name, "--where", "k=secret").Exits(0)
	expectNoTrace(f.DB, "secret")

	f.run(event("a", 2, 3), event("b", 2, 4))
	f.Expect("SELECT n, large FROM crowd", "3|3")
}
