package sql_test

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
)

const waitingJob = "INSERT INTO copied SELECT k, v FROM events; INSERT INTO totals SELECT k, SUM(v) FROM events GROUP BY k"

func TestRowsWaitForTheirPartitionOrParent(t *testing.T) {
	f := newFixture(t, eventColumns, table("copied", "k STRING, v INT")+table("totals", keyAndValue)+waitingJob)
	f.Query(`CREATE TABLE known (k text PRIMARY KEY); CREATE TABLE copied (k text REFERENCES known, v integer);
		CREATE TABLE totals (k text PRIMARY KEY, v integer) PARTITION BY LIST (k)`)
	first, second := f.Start(), f.Start()
	f.feed(event("a", 1, 0), event("a", 2, 1), event("b", 4, 2))
	f.Await("SELECT count(*) FROM pgweir.refused_rows WHERE refused_at > waiting_since", "2")
	f.Query("INSERT INTO known VALUES ('a'); CREATE TABLE totals_a PARTITION OF totals FOR VALUES IN ('a')")
	f.Await("TABLE copied", "a|1", "a|2")
	f.Await("TABLE totals", "a|3")
	first.Stop()
	second.Stop()

	// The end of a run doesn't wait until they are due.
	f.Query(`UPDATE pgweir.dead_letters SET retry_at = now() + interval '1 day'; UPDATE pgweir.refused_rows SET retry_at = now() + interval '1 day';
		INSERT INTO known VALUES ('b'); CREATE TABLE totals_b PARTITION OF totals FOR VALUES IN ('b')`)
	f.RunToEnd()
	f.Expect("TABLE copied", "a|1", "a|2", "b|4")
	f.Expect("TABLE totals", "a|3", "b|4")
	f.Expect(setAside)
	f.Expect("SELECT records, counted, rejected FROM pgweir.jobs", "3|6|0")
}

func TestRetryLeavesNewerRowsAlone(t *testing.T) {
	f := newMirror(t, table("copied", keyAndValue+", other STRING")+"INSERT INTO copied SELECT * FROM events")
	f.Query(`CREATE TABLE known (k text PRIMARY KEY); INSERT INTO known VALUES ('here');
		CREATE TABLE copied (k text PRIMARY KEY, v integer, other text REFERENCES known)`)
	early := func(k string) string { return row(k, 1, "early") }
	f.run(created(early("changed")), created(early("gone")), created(early("kept")), created(early("twice")))
	f.run(updated(early("changed"), row("changed", 2, "here")), deleted(early("gone")), updated(early("twice"), row("twice", 2, "early")))
	f.Query("INSERT INTO known VALUES ('early')")
	f.RunToEnd()
	f.Expect("TABLE copied", "changed|2|here", "kept|1|early", "twice|2|early")
	f.Expect(setAside)
}

func TestReplayLeavesNewerRowsAlone(t *testing.T) {
	const copying = "INSERT INTO copied SELECT k, 100 / v FROM events"
	f := newFixture(t, eventColumns, table("copied", keyAndValue)+copying)
	f.Query("CREATE TABLE copied (k text PRIMARY KEY, v integer CONSTRAINT positive CHECK (v > 0))")
	// The key of a message that isn't JSON can't be told.
	broken := func(k string) string { return "#" + event(k, 5, 0) }
	f.run(event("unread, older", 1, 0))
	f.run(event("older", 1, 0), event("older", 0, 0), event("at once", 0, 0), event("at once", 2, 0),
		event("refused", -1, 0), event("failed", 0, 0), event("alone", -1, 0), broken("unread"), broken("unread, older"))
	f.run(event("refused", 2, 0), event("failed", 2, 0), event("unread", 2, 0))
	f.Query(`ALTER TABLE copied DROP CONSTRAINT positive;
		UPDATE pgweir.dead_letters SET payload = convert_to(ltrim(replace(convert_from(payload, 'UTF8'), '"v":0', '"v":4'), '#'), 'UTF8')`)
	f.Command("replay", f.Path).Exits(0)
	f.Expect("TABLE copied", "older|25", "at once|50", "refused|50", "failed|50", "alone|-100", "unread|50", "unread, older|20")
	f.Expect(deadLetters, event("unread", 5, 0))
}

func TestRefusalsTakeFewRoundTrips(t *testing.T) {
	const records, refusals = 20_000, 200
	f := newFixture(t, eventColumns, table("copied", "k STRING, v INT")+table("totals", keyAndValue)+waitingJob)
	f.Query("CREATE TABLE copied (k text, v integer CHECK (v > 0)); CREATE TABLE totals (k text PRIMARY KEY, v integer CHECK (v > 0))")
	f.RunToEnd()
	messages := make([]string, records)
	for i := range messages {
		messages[i] = event(fmt.Sprint(i), i%(records/refusals), 0)
	}
	f.send(messages...)
	address, trips := countRoundTrips(t, f.URL)
	f.With("PGWEIR_POSTGRES=" + address).RunToEnd()
	f.Expect("SELECT count(*) FROM copied UNION ALL SELECT count(*) FROM totals", "19800", "19800")
	f.Expect("SELECT count(*) FROM ("+setAside+") AS all_of_them", fmt.Sprint(2*refusals))
	// Halving from the client takes some 30 for each refusal.
	require.Less(t, trips.Load(), int64(2*2*refusals))
}

// countRoundTrips returns a URL that leads to the same database, and counts how often a
// client sends after it has had an answer.
func countRoundTrips(t *testing.T, database string) (string, *atomic.Int64) {
	proxy, plain := testenv.PostgresProxy(t, database)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	var trips atomic.Int64
	serve := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", proxy.Addr())
		if err != nil {
			return
		}
		var answered atomic.Bool
		go func() {
			defer server.Close()
			_, _ = io.Copy(server, io.TeeReader(client, onWrite(func() {
				if answered.Swap(false) {
					trips.Add(1)
				}
			})))
		}()
		_, _ = io.Copy(client, io.TeeReader(server, onWrite(func() { answered.Store(true) })))
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	address, err := url.Parse(plain)
	require.NoError(t, err)
	address.Host = listener.Addr().String()
	return address.String(), &trips
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}
