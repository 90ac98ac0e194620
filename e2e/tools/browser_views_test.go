//go:build browser && unix

package tools

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

func keyedEvent(key string, v int, clock string) string {
	return fmt.Sprintf(`{"k":"%s","v":%d,"ts":"2025-10-01 %s"}`, key, v, clock)
}

func healthyJob(b *tab) {
	b.do(chromedp.Navigate(servePage(b.desk)))
	b.see("#legend li", "^published\ncorrected by late events\nopen$")
	b.see("#state.good", "^running$")
	b.see("#sentence", "^Window 2025-10-01 15:00-16:00 closes when")
	b.see("#timelines text.watermark", "^watermark 2025-10-01 15:09:55$")
	b.see("#rows", regexp.QuoteMeta(markupKey))
	b.see("#asides", regexp.QuoteMeta(markupPayload))
	b.see(".node", `^source events topic \S+ Records out 5 Lag 0 Watermark 2025-10-01 15:09:55 Holds the job back: the watermark waits for partition 0 of \S+
stage 1 TUMBLE of 1 h by k Rows in 4 Rows out 3 State 4 rows, \d+ KiB Watermark 2025-10-01 15:09:55
sink counts table counts Rows in 3 Corrections 0$`)
	require.Equal(b, "2", b.value(`document.querySelectorAll(".arrow").length`))
	require.Equal(b, "job · pgweir", b.value("document.title"))
	b.inspect("healthy")

	// A real rebuild of so few records is over too soon to be seen. A second job stands in for one that has stopped.
	b.run("run", "job.sql", "--name", "shadow", "--until-end")
	b.query(`INSERT INTO pgweir.rebuilds (job, shadow, definition, revision, inserts, losses) VALUES ('job', 'shadow', '{}', 1, '{counts}', '{}')`)
	b.see("#rebuild", "^Rebuild 5 of 5 records for counts")
	b.see("#troubles", "no process is running it. Remedy: Resume it")
	require.Contains(b, b.run("status").stdout, "5 of 5 records for counts")
	b.inspect("rebuild")
}

func setAside(b *tab) {
	topic := testenv.Topic(b, 1)
	b.job(topic, "", windowed(hours, onClose))
	long := `{"k":"` + strings.Repeat("x", 299) + `","v":"one","ts":"2025-10-01 14:00:00"}`[:38]
	testenv.Produce(b, topic, 0, event("15:00:00"), event("10:00:00"), "oldest", "b", "c", "d", "e", long)
	b.open("--set", "pgweir.allowed-lateness=0s")
	b.see(".aside", `^id 6 · set aside at [\d :-]{19} UTC · \S+, partition 0, offset 7 · 343 bytes INSERT INTO counts: .* `+regexp.QuoteMeta(long)+"\n")
	b.see("#asides .remedy", "run pgweir replay")
	require.Equal(b, "true", b.value(`[...document.querySelectorAll(".aside pre")].every((pre) => pre.scrollHeight <= pre.clientHeight)`))
	b.inspect("set aside")

	b.do(chromedp.Click("#set-aside .pager button:last-child"))
	b.see(".aside", "^id 1 .* oldest$")
	b.pick("#kind", "late_events")
	b.see(".aside", "offset 1 .* INSERT INTO counts: .*10:00:00")
}

func resultsOfAKey(b *tab) {
	topic := testenv.Topic(b, 1)
	b.job(topic, "", `CREATE TABLE sums (window_start TIMESTAMP(3), k STRING, total BIGINT, PRIMARY KEY (window_start, k) NOT ENFORCED) WITH SINK sums;
		INSERT INTO sums SELECT window_start, k, SUM(v) FROM TABLE(`+hours+`) `+onClose)
	padding := strings.Repeat("long-", 50)
	var events []string
	for hour := 1; hour <= 16; hour++ {
		for _, key := range []string{"a", "b", "c", "d", padding + "1" + padding, padding + "2" + padding} {
			events = append(events, keyedEvent(key, hour, fmt.Sprintf("%02d:30:00", hour)))
		}
	}
	testenv.Produce(b, topic, 0, events...)
	b.open()
	b.see("#rows tbody tr", "^2025-10-01 15:00:00 a 15\n2025-10-01 15:00:00 b 15\n")
	b.see("#plot", "Filter by a key")
	require.NotEqual(b, b.text("#rows tbody tr:nth-child(5)"), b.text("#rows tbody tr:nth-child(6)"), "long keys differ")

	testenv.Produce(b, topic, 0, keyedEvent("b", 10, "14:10:00"))
	b.see("#rows tbody tr:has(.pill)", "^2025-10-01 14:00:00 b 24 corrected$")
	b.inspect("results")

	b.do(chromedp.SendKeys("#filters input[name=k]", "b"))
	b.see("#rows tbody tr", `^2025-10-01 15:00:00 b 15\n2025-10-01 14:00:00 b 24 corrected\n(.* b \d+\n){9}2025-10-01 04:00:00 b 4$`)
	require.Equal(b, "15", b.value(`document.querySelectorAll("#plot .dot").length`))
	require.Equal(b, "2025-10-01 14:00:00: 24", b.text("#plot .dot.corrected"))
	b.inspect("one key")

	b.do(chromedp.Click("#results .pager button:last-child"))
	b.see("#rows tbody tr", "^.* b 3\n.* b 2\n2025-10-01 01:00:00 b 1$")
	b.do(chromedp.Click("#results .pager button:first-child"))
	b.see("#rows tbody tr", "^2025-10-01 15:00:00 b 15\n")
}

func severalInserts(b *tab) {
	topic := testenv.Topic(b, 1)
	b.job(topic, "", `
		CREATE TABLE best (window_start TIMESTAMP(3), k STRING, place INT, PRIMARY KEY (window_start, k) NOT ENFORCED) WITH SINK best;
		CREATE TABLE visits (k STRING, began TIMESTAMP(3), n BIGINT, PRIMARY KEY (k, began) NOT ENFORCED) WITH SINK visits;
		INSERT INTO best SELECT window_start, k, place FROM (
			SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY total DESC) AS place
			FROM (SELECT window_start, window_end, k, SUM(v) AS total FROM TABLE(`+hours+`) `+onClose+`)) WHERE place <= 3;
		INSERT INTO visits SELECT k, window_start, COUNT(*)
		FROM TABLE(SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '5' MINUTE)) WHERE v < 9 `+onClose)
	testenv.Produce(b, topic, 0, keyedEvent("a", 2, "13:20:00"), keyedEvent("b", 3, "13:40:00"), keyedEvent("c", 1, "13:30:00"), "oops", keyedEvent("z", 9, "15:00:00"))
	b.open()
	b.see("#inserts tbody tr", "^best 5 4 0 0 1 3 0\nvisits 5 3 1 0 1 3 0$")
	require.NotContains(b, b.text("#totals"), "Counted")
	b.see(".aside", "^id 1 .* INSERT INTO best: .* INSERT INTO visits: .* oops$")
	b.see("#rows tbody tr", "^.* b 1\n.* a 2\n.* c 3$")
	b.see(".node", "Top-N Rows in 3 Rows out 3 ")
	b.inspect("several inserts")

	// The oldest session is stored last.
	testenv.Produce(b, topic, 0, keyedEvent("d", 1, "09:00:00"))
	b.see("#rows tbody tr:has(.pill)", "^2025-10-01 09:00:00 d 1 corrected$")
	b.pick("#table", "visits")
	b.see("#rows tbody tr", "^b .* 13:40:00 1\nc .* 13:30:00 1\na .* 13:20:00 1\nd .* 09:00:00 1")
}

func focusOnBusyJob(b *tab) {
	_, topic := b.openCopying()
	b.do(chromedp.Focus("#results .pager button:last-child"), chromedp.KeyEvent(kb.Tab))
	require.Equal(b, "rows", b.value("document.activeElement.id"))
	testenv.Produce(b, topic, 0, keyedEvent("b", 2, "14:00:00"))
	b.see("#rows tbody tr", "^b 2\na 1$")
	require.Equal(b, "rows", b.value("document.activeElement.id"))

	b.value(`getSelection().selectAllChildren(document.querySelector("#rows td"))`)
	testenv.Produce(b, topic, 0, keyedEvent("c", 3, "14:00:00"))
	b.see("#totals", "^Records read 3 ")
	b.see("#results.paused", " b 2 a 1$")
	require.Equal(b, "b", b.value("getSelection().toString().trim()"))
	b.value("getSelection().removeAllRanges()")
	b.see("#rows tbody tr", "^c 3\nb 2\na 1$")
}
