package pgstate

import "pgweir/internal/sql/plan"

const (
	// trendSize is about how many of the latest records or rows a trend stands for.
	trendSize = 200
	// minSetAside keeps a few bad messages from making a quiet job fail.
	minSetAside = 20
	// A trend recovers well below the share at which it fails, so that it doesn't flap.
	failingShare, recoveredShare = 0.5, 0.4
)

// outcomeTrend counts the outcomes of the latest records or result rows.
type outcomeTrend struct {
	Taken   float32 `json:"taken,omitzero"`  // counted, filtered or written
	Faulty  float32 `json:"faulty,omitzero"` // rejected or refused
	Late    float32 `json:"late,omitzero"`
	Failing bool    `json:"failing,omitzero"`
}

func (t *outcomeTrend) total() float32 { return t.Taken + t.Faulty + t.Late }

// add counts a commit's outcomes, and scales the earlier ones down to make room for them.
func (t *outcomeTrend) add(latest outcomeTrend) {
	if latest.total() == 0 {
		return
	}
	kept := float32(1)
	if room := max(trendSize-latest.total(), 0); t.total() > room {
		kept = room / t.total()
	}
	t.Taken = t.Taken*kept + latest.Taken
	t.Faulty = t.Faulty*kept + latest.Faulty
	t.Late = t.Late*kept + latest.Late
	t.judge()
}

// mend counts faulty records or rows that have been taken at a second attempt. Those
// that fail again are no news.
func (t *outcomeTrend) mend(taken float32) {
	mended := min(taken, t.Faulty)
	t.Faulty -= mended
	t.Taken += mended
	t.judge()
}

func (t *outcomeTrend) judge() {
	limit := float32(failingShare)
	if t.Failing {
		limit = recoveredShare
	}
	setAside := t.Faulty + t.Late
	t.Failing = setAside >= minSetAside && setAside > limit*t.total()
}

// followOutcomes adds a commit's records to the job's trends.
func (s *Store) followOutcomes(c *commit) {
	// The letters include the records whose rows a table has refused in this commit.
	setAside := map[string]outcomeTrend{}
	for i := range c.batch.Letters {
		letter := &c.batch.Letters[i]
		letters := setAside[letter.Insert]
		if letter.Late {
			letters.Late++
		} else {
			letters.Faulty++
		}
		setAside[letter.Insert] = letters
	}
	for i, counts := range c.batch.ByInsert {
		name := s.job.Inserts[i].Name
		latest := setAside[name]
		latest.Taken = float32(counts.Counted+counts.Filtered+counts.Late+counts.Rejected) - latest.total()
		records := c.trends.Records[name]
		if c.replays() {
			records.mend(latest.Taken)
		} else {
			records.add(latest)
		}
		c.trends.Records = put(c.trends.Records, name, records)
	}
}

// followRows adds to an INSERT's trend the result rows that the commit has reported since before.
// With again, they had been tried before.
func (c *commit) followRows(insert *plan.Insert, before *Report, again bool) {
	written := float32(c.report.Published + c.report.Corrected - before.Published - before.Corrected)
	rows := c.trends.Rows[insert.Name]
	if c.replays() || again {
		rows.mend(written)
	} else {
		rows.add(outcomeTrend{Taken: written, Faulty: float32(c.report.Refused - before.Refused)})
	}
	c.trends.Rows = put(c.trends.Rows, insert.Name, rows)
}

func (c *commit) replays() bool { return len(c.batch.Replayed) > 0 || c.batch.Retry }
