package sql_test

import "testing"

func TestCorrectionsOnEveryKindOfSink(t *testing.T) {
	f := newFixture(t, eventColumns, neverIdle+
		table("keyed", "s BIGINT, k STRING, total BIGINT, PRIMARY KEY (s, k) NOT ENFORCED")+
		table("keyless", "s BIGINT, k STRING, total BIGINT")+
		table("anonymous", "total BIGINT")+
		table("newest", "k STRING PRIMARY KEY NOT ENFORCED, total BIGINT")+
		table("by_total", "k STRING, total BIGINT, PRIMARY KEY (k, total) NOT ENFORCED")+
		table("shared", "k STRING, total BIGINT")+
		table("small", "k STRING, total BIGINT")+
		table("best", "s BIGINT, k STRING")+`
		CREATE VIEW totals AS SELECT window_start, window_end, SECOND(window_start) AS s, k, SUM(v) AS total`+tumbling+`GROUP BY window_start, window_end, k;
		INSERT INTO keyed SELECT s, k, total FROM totals;
		INSERT INTO keyless SELECT s, k, total FROM totals;
		INSERT INTO anonymous SELECT total FROM totals;
		INSERT INTO newest SELECT k, total FROM totals;
		INSERT INTO by_total SELECT k, total FROM totals;
		INSERT INTO shared SELECT k, total FROM totals WHERE k = 'a';
		INSERT INTO shared SELECT k, v FROM events WHERE v = 1;
		INSERT INTO small SELECT k, total FROM totals WHERE total < 3;
		INSERT INTO best SELECT s, k FROM totals QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC) = 1`)
	f.Start()
	f.feed(event("a", 1, 0), event("b", 2, 1), event("a", 2, 10), event("z", 9, 20))
	f.Expect("TABLE keyed", "0|a|1", "0|b|2", "10|a|2")
	f.Expect("TABLE keyless", "0|a|1", "0|b|2", "10|a|2")
	f.Expect("TABLE anonymous", "1", "2", "2")
	f.Expect("TABLE newest", "a|2", "b|2")
	f.Expect("TABLE by_total", "a|1", "b|2", "a|2")
	f.Expect("TABLE shared", "a|1", "a|2", "a|1")
	f.Expect("TABLE small", "a|1", "b|2", "a|2")
	f.Expect("TABLE best", "0|b", "10|a")

	f.feed(event("a", 5, 2), event("b", 2, 3))
	f.Expect("TABLE keyed", "0|a|6", "0|b|4", "10|a|2")
	f.Expect("TABLE keyless", "0|a|6", "0|b|4", "10|a|2")
	f.Expect("TABLE anonymous", "6", "4", "2")
	f.Expect("TABLE newest", "a|2", "b|4")
	f.Expect("TABLE by_total", "a|6", "b|4", "a|2")
	f.Expect("TABLE shared", "a|6", "a|2", "a|1")
	f.Expect("TABLE small", "a|2")
	f.Expect("TABLE best", "0|a", "10|a")
}

func TestLateEventMergesPublishedSessions(t *testing.T) {
	const query = " SELECT k, SECOND(window_start), SECOND(window_end), COUNT(*)" + sessions + "GROUP BY k, window_start, window_end;"
	const columns = "k STRING, opens BIGINT, closes BIGINT, n BIGINT"
	f := newFixture(t, eventColumns, neverIdle+table("keyed", columns+", PRIMARY KEY (k, opens) NOT ENFORCED")+table("keyless", columns)+
		"INSERT INTO keyed"+query+"INSERT INTO keyless"+query)
	f.Start()
	f.feed(event("a", 1, 5), event("a", 1, 20), event("z", 1, 45))
	f.Expect("TABLE keyed", "a|5|15|1", "a|20|30|1")
	f.feed(event("a", 1, 12), event("a", 1, 1))
	f.Expect("TABLE keyed", "a|1|30|4")
	f.Expect("TABLE keyless", "a|1|30|4")
}

func TestWhenRowsAppear(t *testing.T) {
	for name, c := range map[string]struct {
		flags     []string
		both, one bool // whether an open window has a row, grouped by both of its bounds and by one
	}{
		"by default": {nil, false, true},
		"on-close":   {[]string{"--set", "pgweir.emit=on-close"}, false, false},
		"on-update":  {[]string{"--set", "pgweir.emit=on-update"}, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, eventColumns, neverIdle+table("by_both", "total BIGINT")+table("by_one", "total BIGINT")+table("overall", "total BIGINT")+`
				INSERT INTO by_both SELECT SUM(v)`+tumbling+`GROUP BY window_start, window_end;
				INSERT INTO by_one SELECT SUM(v)`+tumbling+`GROUP BY window_start;
				INSERT INTO overall SELECT SUM(v) FROM events`)
			f.Start(c.flags...)
			f.feed(event("a", 1, 0))
			f.feed(event("a", 2, 9), event("a", 4, 10))
			rows := map[bool][]string{false: {"3"}, true: {"3", "4"}}
			f.Expect("TABLE by_both", rows[c.both]...)
			f.Expect("TABLE by_one", rows[c.one]...)
			f.Expect("TABLE overall", "7")
		})
	}
}

func TestAllowedLateness(t *testing.T) {
	f := newFixture(t, eventColumns, "SET 'pgweir.allowed-lateness' = '5 s';"+table("totals", "total BIGINT")+
		"INSERT INTO totals SELECT SUM(v)"+tumbling+"GROUP BY window_start, window_end")
	f.run(event("a", 1, 0), event("a", 100, 14), event("a", 2, 1), event("a", 100, 15), event("a", 4, 2))
	f.Expect("TABLE totals", "3", "200")
	f.Expect("SELECT convert_from(payload, 'UTF8') FROM pgweir.late_events", event("a", 4, 2))
}

func TestMergedSessionsReachLaterStages(t *testing.T) {
	f := newFixture(t, eventColumns, neverIdle+table("best", "k STRING, v INT")+table("visits", "k STRING PRIMARY KEY NOT ENFORCED, n BIGINT")+
		table("closing", "s BIGINT, n BIGINT")+`
		CREATE VIEW ended AS SELECT window_time AS ts, k`+sessions+`GROUP BY k, window_start, window_end, window_time;
		INSERT INTO visits SELECT k, COUNT(*) FROM ended GROUP BY k;
		INSERT INTO closing SELECT SECOND(window_start), COUNT(*)
		FROM TUMBLE(TABLE ended, DESCRIPTOR(ts), INTERVAL '20' SECOND) GROUP BY window_start, window_end;
		INSERT INTO best SELECT k, v`+sessions+`QUALIFY ROW_NUMBER() OVER (PARTITION BY window_start, window_end, k ORDER BY v DESC) = 1`)
	f.Start()
	f.feed(event("a", 1, 0), event("a", 2, 1), event("a", 3, 20), event("z", 9, 50))
	f.Expect("TABLE best", "a|2", "a|3")
	f.Expect("TABLE visits", "a|2")
	f.Expect("TABLE closing", "0|1", "20|1")
	f.feed(event("a", 0, 10))
	f.Expect("TABLE best", "a|3")
	f.Expect("TABLE visits", "a|1")
	f.Expect("TABLE closing", "20|1")
}
