package trend

import (
	"pgweir/internal/ingest"
	"pgweir/internal/sql/plan"
)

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

// FollowOutcomes adds a commit's records to the job's trends.
func (t *Trends) FollowOutcomes(job *plan.Job, batch *ingest.Batch) {
	// The letters include the records whose rows a table has refused in this commit.
	setAside := map[string]outcomeTrend{}
	for i := range batch.Letters {
		letter := &batch.Letters[i]
		letters := setAside[letter.Insert]
		if letter.Late {
			letters.Late++
		} else {
			letters.Faulty++
		}
		setAside[letter.Insert] = letters
	}
	for i, counts := range batch.ByInsert {
		name := job.Inserts[i].Name
		latest := setAside[name]
		latest.Taken = float32(counts.Counted+counts.Filtered+counts.Late+counts.Rejected) - latest.total()
		records := t.Records[name]
		if replays(batch) {
			records.mend(latest.Taken)
		} else {
			records.add(latest)
		}
		t.Records = put(t.Records, name, records)
	}
}

// FollowRows adds to an INSERT's trend the result rows that a commit has written and refused.
// With again, they had been tried before.
func (t *Trends) FollowRows(insert *plan.Insert, batch *ingest.Batch, written, refused int64, again bool) {
	rows := t.Rows[insert.Name]
	if replays(batch) || again {
		rows.mend(float32(written))
	} else {
		rows.add(outcomeTrend{Taken: float32(written), Faulty: float32(refused)})
	}
	t.Rows = put(t.Rows, insert.Name, rows)
}

func replays(batch *ingest.Batch) bool { return len(batch.Replayed) > 0 || batch.Retry }
