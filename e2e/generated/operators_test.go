package generated

import "strings"

func (g *generator) filter(a, _ relation) relation {
	r := build("SELECT k, s, "+g.oneOf("v", "v", "MOD(v, 3) AS v", "COALESCE(v, 7) AS v")+", ts FROM $1 x WHERE "+
		g.oneOf("v <> 2", "k < 4 OR s = 'a'", "s IS NOT NULL", "v IS NULL OR v < 8"), a)
	r.timed, r.distinctTimes, r.appends = a.timed, a.distinctTimes, a.appends
	return r
}

// aggregate draws a BIGINT aggregate of an expression.
func (g *generator) aggregate(of string) string {
	call := g.oneOf("COUNT(*)", "COUNT(v)", "SUM(v)", "MIN(v)", "MAX(v)", "COUNT(DISTINCT v)", "SUM(DISTINCT v)")
	return "CAST(" + strings.ReplaceAll(call, "v", of) + " AS BIGINT)"
}

func (g *generator) group(a, _ relation) relation {
	v := g.aggregate("v") + " AS v"
	switch g.IntN(5) {
	case 0:
		return build("SELECT DISTINCT k, s, v, "+g.oneOf("ts", "CAST(NULL AS TIMESTAMP(3)) AS ts")+" FROM $1 x", a)
	case 1:
		return build("SELECT k, s, "+v+", MAX(ts) AS ts FROM $1 x GROUP BY "+g.oneOf("k, ROLLUP (s)", "GROUPING SETS ((k), (s), (k, s))"), a)
	default:
		having := g.oneOf("", "", " HAVING COUNT(*) <> 2")
		return build("SELECT k, MIN(s) AS s, "+v+", MAX(ts) AS ts FROM $1 x GROUP BY k"+having, a).withKey("k")
	}
}

func (g *generator) joinKind() string {
	return g.oneOf("JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
}

func (g *generator) furtherCondition() string {
	return g.oneOf("", "", " AND x.v < y.v", " AND x.s = y.s", " AND x.s <> 'b'", " AND y.v > 0", " AND (x.v = y.v OR x.s = 'a')")
}

func (g *generator) joinedColumns() string {
	return g.oneOf("COALESCE(x.k, y.k) AS k, x.s, y.v", "x.k, y.s, x.v + y.v AS v", "y.k, y.s, x.v")
}

func (g *generator) join(a, b relation) relation {
	kind, on := g.joinKind(), g.oneOf("x.k = y.k", "x.k = y.k", "x.k = y.v", "x.s = y.s AND x.k = y.k")
	if kind != "FULL JOIN" && g.IntN(6) == 0 {
		on = g.oneOf("x.k IS NOT DISTINCT FROM y.k", "x.k > y.k + 1")
	}
	where := g.oneOf("", "", "", " WHERE y.v IS NULL", " WHERE x.v <> y.v", " WHERE x.s = 'a'")
	return build("SELECT "+g.joinedColumns()+", CAST("+g.oneOf("x", "y")+".ts AS TIMESTAMP(3)) AS ts FROM $1 x "+kind+" $2 y ON "+on+g.furtherCondition()+where, a, b)
}

func (g *generator) setOperation(a, b relation) relation {
	operator := g.oneOf("UNION ALL", "UNION ALL", "UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL")
	if operator == "UNION ALL" {
		r := build("SELECT * FROM $1 x UNION ALL SELECT * FROM $2 y", a, b)
		r.timed = a.timed && b.timed
		return r
	}
	const columns = "k, CAST(NULL AS {STRING|text}) AS s, MOD(v, 2) AS v, CAST(NULL AS TIMESTAMP(3)) AS ts"
	return build("SELECT "+columns+" FROM $1 x "+operator+" SELECT "+columns+" FROM $2 y", a, b)
}

// order draws an ORDER BY. A total one leaves only equal rows tied.
func (g *generator) order(total bool) string {
	columns := []string{"v", "s", "ts", "k"}
	g.Shuffle(3, func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	if !total {
		columns = columns[:1]
	}
	for i := range columns {
		columns[i] += g.oneOf(" {|NULLS FIRST}", " DESC {|NULLS LAST}", " NULLS LAST")
	}
	return "ORDER BY " + strings.Join(columns, ", ")
}

func (g *generator) rank(a, _ relation) relation {
	function := g.oneOf("ROW_NUMBER", "ROW_NUMBER", "RANK", "DENSE_RANK")
	partition, limit, v := g.oneOf("PARTITION BY k ", "PARTITION BY k ", ""), g.oneOf("= 1", "<= 2", "<= 3", "= 2"), g.oneOf("v", "place AS v")
	r := build("SELECT k, s, "+v+", ts FROM (SELECT *, "+function+"() OVER ("+partition+g.order(function == "ROW_NUMBER")+
		") AS place FROM $1 x) x WHERE place "+limit, a)
	switch {
	case function == "ROW_NUMBER" && limit[0] == '=':
		return r.withKey("k")
	case function == "ROW_NUMBER" && v != "v":
		return r.withKey("k, v")
	default:
		return r
	}
}

func (g *generator) limit(a, _ relation) relation {
	return build("SELECT * FROM $1 x "+g.order(true)+g.oneOf(" LIMIT 1", " LIMIT 4", " LIMIT 3 OFFSET 2"), a)
}

func (g *generator) unnest(a, _ relation) relation {
	const items = "UNNEST(CASE WHEN k > 1 THEN ARRAY[v, CAST(k AS BIGINT)] END) AS u (item)"
	r := build("SELECT k, s, item AS v, ts FROM $1 x"+g.oneOf(", "+items, " LEFT JOIN "+items+" ON TRUE"), a)
	r.timed = a.timed
	return r
}

func (g *generator) lookup(a, _ relation) relation {
	r := build("SELECT k, name AS s, v, ts FROM $1 x "+g.oneOf("JOIN", "LEFT JOIN")+" zones {FOR SYSTEM_TIME AS OF PROCTIME()|} z ON z.id = x.k", a)
	r.timed = a.timed
	return r
}

func (g *generator) correlation() string {
	return g.oneOf("y.k = x.k", "y.k = x.k", "y.k = x.k AND y.v > x.v", "y.s = x.s AND y.k = x.k", "y.v < x.v", "y.k = x.k AND x.s = 'a'", "y.v > 2")
}

// byCondition keeps the rows that pass a condition, or selects its value.
func (g *generator) byCondition(condition string, a, b relation) relation {
	if g.IntN(3) == 0 {
		return build("SELECT k, s, CAST(CAST(("+condition+") AS INT) AS BIGINT) AS v, ts FROM $1 x", a, b)
	}
	return build("SELECT * FROM $1 x WHERE "+condition+g.oneOf("", "", " OR k = 3", " AND v <> 5"), a, b)
}

func (g *generator) exists(a, b relation) relation {
	rest := g.oneOf("", "", "", " GROUP BY y.s HAVING COUNT(*) > 1", " HAVING COUNT(*) < 2")
	return g.byCondition(g.oneOf("", "NOT ")+"EXISTS (SELECT 1 FROM $2 y WHERE "+g.correlation()+rest+")", a, b)
}

func (g *generator) in(a, b relation) relation {
	test := g.oneOf("v IN (SELECT y.v", "v NOT IN (SELECT y.v", "k NOT IN (SELECT y.k", "(k, s) IN (SELECT y.k, y.s", "(k, s) NOT IN (SELECT y.k, y.s",
		"v > ALL (SELECT y.v", "v <= ANY (SELECT y.v", "v IN (SELECT MAX(y.v)", "v IN (SELECT DISTINCT y.v + x.k")
	return g.byCondition(test+" FROM $2 y"+g.oneOf("", " WHERE y.v IS NOT NULL", " WHERE "+g.correlation())+")", a, b)
}

func (g *generator) scalar(a, b relation) relation {
	subquery := "(SELECT " + g.aggregate("y.v") + " FROM $2 y WHERE " + g.correlation() + ")"
	switch g.IntN(6) {
	case 0:
		subquery = "(SELECT v FROM $2 y WHERE " + g.correlation() + " " + g.order(true) + " LIMIT 1)"
	case 1:
		subquery = "(SELECT " + g.aggregate("y.v") + " FROM $2 y WHERE y.k = x.k GROUP BY y.k)"
	case 2:
		subquery = "(SELECT " + g.aggregate("y.v") + " FROM $2 y" + g.oneOf("", " WHERE y.k = x.k") + ")"
		return build("SELECT k, MAX(s) AS s, COUNT(*) + "+subquery+" AS v, MIN(ts) AS ts FROM $1 x GROUP BY k HAVING COUNT(v) <> "+subquery, a, b).withKey("k")
	}
	return build(g.oneOf("SELECT k, s, "+subquery+" AS v, ts FROM $1 x", "SELECT * FROM $1 x WHERE v >= "+subquery), a, b)
}

func (g *generator) lateral(a, b relation) relation {
	where := " FROM $2 y WHERE " + g.correlation()
	subquery := g.oneOf("SELECT s, v"+where, "SELECT s, v"+where+" "+g.order(true)+" LIMIT 2", "SELECT MIN(y.s) AS s, "+g.aggregate("y.v")+" AS v"+where,
		"SELECT y.s, "+g.aggregate("y.v + x.v")+" AS v"+where+" GROUP BY y.s", "SELECT s, v"+where+" UNION SELECT s, v + 1"+where,
		"SELECT s, COUNT(*) AS v FROM (SELECT s"+where+") y GROUP BY s")
	lateral := "LATERAL (" + subquery + ") z"
	return build("SELECT x.k, z.s, z.v, x.ts FROM $1 x"+g.oneOf(", "+lateral, " LEFT JOIN "+lateral+" ON TRUE", " LEFT JOIN "+lateral+" ON z.v <> x.v"), a, b)
}
