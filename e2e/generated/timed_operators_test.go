package generated

import "strings"

// windowed is an input's rows with the columns of a TUMBLE or HOP of 10 seconds.
func windowed(input string, hops bool) string {
	function, starts := "TUMBLE(TABLE "+input+", DESCRIPTOR(ts), ", "date_bin('10 s', ts, '2026-01-01')"
	if hops {
		function = "HOP(TABLE " + input + ", DESCRIPTOR(ts), INTERVAL '5' SECOND, "
		starts = "date_bin('5 s', ts, '2026-01-01') - generate_series(0, 1) * interval '5 s'"
	}
	return "{(SELECT * FROM TABLE(" + function + "INTERVAL '10' SECOND)))|" +
		"(SELECT *, window_start + '10 s' AS window_end, window_start + '9.999 s' AS window_time FROM (SELECT *, " + starts + " AS window_start FROM " + input + " w) w)}"
}

const sessions = `{TABLE(SESSION(TABLE $1 PARTITION BY k, DESCRIPTOR(ts), INTERVAL '3.5' SECOND))|(
	SELECT *, min(ts) OVER island AS window_start, max(ts) OVER island + '3.5 s' AS window_end, max(ts) OVER island + '3.499 s' AS window_time FROM (
	SELECT *, count(*) FILTER (WHERE opens) OVER (PARTITION BY k ORDER BY ts) AS number FROM (
	SELECT *, ts - lag(ts) OVER (PARTITION BY k ORDER BY ts) > '3.5 s' AS opens FROM $1 w) w) w WINDOW island AS (PARTITION BY k, number))}`

func (g *generator) window(a, _ relation) relation {
	from := g.oneOf(windowed("$1", false), windowed("$1", true), sessions)
	return build("SELECT k, MAX(s) AS s, "+g.aggregate("v")+" AS v, window_time AS ts FROM "+from+" x GROUP BY window_start, window_end, window_time, k", a).
		withTime().withKey("k, ts")
}

func (g *generator) windowRank(a, _ relation) relation {
	function := g.oneOf("ROW_NUMBER", "RANK")
	return build("SELECT k, s, v, window_end AS ts FROM (SELECT *, "+function+"() OVER (PARTITION BY window_start, window_end "+g.order(function == "ROW_NUMBER")+
		") AS place FROM "+windowed("$1", g.IntN(2) == 0)+" x) x WHERE place <= 2", a)
}

func (g *generator) windowJoin(a, b relation) relation {
	hops := g.IntN(2) == 0
	x, y := windowed("$1", hops)+" x", windowed("$2", hops)+" y"
	on := "x.window_start = y.window_start AND x.window_end = y.window_end" + g.oneOf("", " AND x.k = y.k") + g.furtherCondition()
	if g.IntN(4) == 0 {
		return build("SELECT k, s, v, window_end AS ts FROM "+x+" WHERE "+g.oneOf("", "NOT ")+"EXISTS (SELECT * FROM "+y+" WHERE "+on+")", a, b)
	}
	return build("SELECT "+g.joinedColumns()+", COALESCE(x.window_end, y.window_end) AS ts FROM "+x+" "+g.joinKind()+" "+y+" ON "+on, a, b)
}

func (g *generator) intervalJoin(a, b relation) relation {
	bounds := g.oneOf("y.ts BETWEEN x.ts AND x.ts + INTERVAL '10' SECOND", "y.ts > x.ts - INTERVAL '6' SECOND AND y.ts < x.ts + INTERVAL '4' SECOND",
		"x.ts BETWEEN y.ts + INTERVAL '2' SECOND AND y.ts + INTERVAL '20' SECOND", "x.ts = y.ts")
	on := "x.k = y.k AND " + bounds + g.furtherCondition()
	if g.IntN(5) == 0 {
		return build("SELECT * FROM $1 x WHERE "+g.oneOf("", "NOT ")+"EXISTS (SELECT 1 FROM $2 y WHERE "+on+")", a, b)
	}
	kind := g.joinKind()
	side := map[string]string{"JOIN": g.oneOf("x", "y"), "LEFT JOIN": "x", "RIGHT JOIN": "y", "FULL JOIN": "x"}[kind]
	r := build("SELECT "+g.joinedColumns()+", "+side+".ts FROM $1 x "+kind+" $2 y ON "+on, a, b)
	r.timed = kind != "FULL JOIN"
	return r
}

func (g *generator) temporalJoin(a, _ relation) relation {
	const versions = `{(SELECT k, s, v, ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) AS place FROM distinct_times) WHERE place = 1)
		FOR SYSTEM_TIME AS OF x.ts|LATERAL (SELECT * FROM distinct_times d WHERE d.k = x.k AND d.ts <= x.ts ORDER BY d.ts DESC LIMIT 1)}`
	r := build("SELECT "+g.joinedColumns()+", x.ts FROM $1 x "+g.oneOf("JOIN ", "LEFT JOIN ")+versions+" y ON x.k = y.k"+g.furtherCondition(), a).withTime()
	r.distinctTimes = a.distinctTimes
	return r
}

// firstRow deduplicates. Where times tie, it selects only what the tied rows share.
func (g *generator) firstRow(a, _ relation) relation {
	columns, direction := "k, s, v, ts", g.oneOf("ASC", "ASC", "DESC")
	if !a.distinctTimes {
		columns = "k, CAST('a' AS {STRING|text}) AS s, place AS v, ts"
	}
	r := build("SELECT "+columns+" FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts "+direction+") AS place FROM $1 x) x WHERE place = 1", a).withKey("k")
	r.timed, r.distinctTimes = direction == "ASC", a.distinctTimes
	return r
}

func (g *generator) overOf(a relation, call, frame string) relation {
	over := " OVER (" + g.oneOf("PARTITION BY k ", "PARTITION BY s ", "") + "ORDER BY ts" + frame + ")"
	r := build("SELECT k, s, CAST("+call+over+" AS BIGINT) AS v, ts FROM $1 x", a).withTime()
	r.distinctTimes = a.distinctTimes
	return r
}

func (g *generator) over(a, _ relation) relation {
	frame := g.oneOf("", " RANGE BETWEEN INTERVAL '6' SECOND PRECEDING AND CURRENT ROW")
	return g.overOf(a, g.oneOf("COUNT(*)", "SUM(v)", "MIN(v)", "MAX(v)", "COUNT(s)"), frame)
}

func (g *generator) overRows(a, _ relation) relation {
	call := g.oneOf("SUM(v)", "MAX(v)", "LAG(v)", "LAG(v, 2, 9)", "LEAD(v)", "ROW_NUMBER()")
	if strings.HasPrefix(call, "SUM") || strings.HasPrefix(call, "MAX") {
		return g.overOf(a, call, g.oneOf(" ROWS BETWEEN 2 PRECEDING AND CURRENT ROW", " ROWS UNBOUNDED PRECEDING"))
	}
	return g.overOf(a, call, "")
}

// pattern finds each rise from one row to the next.
func (g *generator) pattern(a, _ relation) relation {
	return build(`{SELECT k, s, v, ts FROM $1 MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES A.s AS s, B.v - A.v AS v, MATCH_ROWTIME() AS ts
		AFTER MATCH SKIP TO NEXT ROW PATTERN (A B) DEFINE B AS B.v > A.v)|SELECT k, earlier AS s, rise AS v, ts FROM (
		SELECT *, lag(s) OVER w AS earlier, v - lag(v) OVER w AS rise FROM $1 x WINDOW w AS (PARTITION BY k ORDER BY ts)) x WHERE rise > 0}`, a).withTime()
}
