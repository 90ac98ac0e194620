package cdc

import "time"

// Storing an offset writes log itself. So on a quiet table the offset follows the log only
// once that has grown by far more than such a write, and otherwise now and then.
const (
	quietBytes    = 1 << 20
	quietMinPause = time.Second
	quietMaxPause = time.Minute
)

// progress is how far a stream has come, and which offset is worth storing.
type progress struct {
	until   int64 // where a bounded run ends
	reached int64 // every transaction that committed before this offset has been read
	// next is the offset to store: reached, or an earlier one if the table hasn't changed since.
	next    int64
	movedAt time.Time // when next last moved
}

func newProgress(from, until int64, now time.Time) progress {
	return progress{until: until, reached: from, next: from, movedAt: now}
}

// reach notes that the stream has come to an offset between two transactions.
func (p *progress) reach(offset int64, tableChanged bool, now time.Time) {
	p.reached = max(p.reached, offset)
	pause := now.Sub(p.movedAt)
	logHasGrown := p.reached-p.next >= quietBytes && pause >= quietMinPause
	if tableChanged || logHasGrown || pause >= quietMaxPause || p.reached >= p.until {
		p.next = p.reached
		p.movedAt = now
	}
}

func (p *progress) ended() bool { return p.next >= p.until }
