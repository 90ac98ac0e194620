//go:build unix && pgbouncer

package failures

import "testing"

func TestRefusalsAndRetriesThroughPgBouncer(t *testing.T) {
	f := setUp(t, copying, 1)
	f.Query(`CREATE TABLE known (k text PRIMARY KEY); INSERT INTO known VALUES ('a');
		CREATE TABLE copies (k text REFERENCES known, v integer CHECK (v > 0))`)
	f.send(0, event("a", 1, "00:10"), event("a", -1, "00:10"), event("b", 2, "00:10"))
	f.With("PGWEIR_POSTGRES=" + startPgBouncer(t, f.URL)).Start()
	f.Await(rejected, "1", "2")
	f.Query(`INSERT INTO known VALUES ('b')`)
	f.Await(copies, "a|1", "b|2")
	f.Expect(rejected, "1")
}
