package sql_test

import "testing"

// A session that an earlier event extends has another start, and no state under its old one.
func TestRefusedDeletionIsRetriedAfterItsGroupIsGone(t *testing.T) {
	for name, key := range map[string]string{
		"whole key":   ", PRIMARY KEY (t, until_time, k) NOT ENFORCED",
		"partial key": ", PRIMARY KEY (t, k) NOT ENFORCED",
		"no key":      "",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, eventColumns, table("visits", "t TIMESTAMP(3), until_time TIMESTAMP(3), k STRING"+key)+
				"INSERT INTO visits SELECT window_start, window_end, k"+sessions+"GROUP BY window_start, window_end, k")
			f.Query(`CREATE TABLE visits (t timestamp, until_time timestamp, k text, UNIQUE (t, until_time, k), UNIQUE (t, k));
				CREATE TABLE notes (t timestamp, k text, FOREIGN KEY (t, k) REFERENCES visits (t, k))`)
			const spans = "SELECT to_char(t, 'SS'), to_char(until_time, 'SS') FROM visits"
			f.run(event("a", 1, 20))
			f.Query("INSERT INTO notes SELECT t, k FROM visits")
			f.run(event("a", 1, 15), event("a", 1, 25))
			f.RunToEnd()
			f.Expect(spans, "15|35", "20|30")
			f.Expect("SELECT count(*) FROM pgweir.refused_rows", "1")

			f.Query("DELETE FROM notes")
			f.RunToEnd()
			f.Expect(spans, "15|35")
			f.Expect("SELECT reason FROM pgweir.refused_rows")
		})
	}
}
