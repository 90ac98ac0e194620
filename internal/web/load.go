package web

import (
	"math"
	"sync"
	"time"

	"pgweir/pgstate"
)

// loadMemory is about how far back a load looks.
const loadMemory = 10 * time.Second

// load is the shares of its time that this instance has lately spent in commits, and within
// those in each stage, by number. They mean what dataflow.Work's fields do.
type load struct {
	committing           float64
	applying, delivering map[int]float64
}

// loadMeter keeps a load, as a moving average.
type loadMeter struct {
	mutex sync.Mutex
	at    time.Time
	load  load
}

func (m *loadMeter) add(now time.Time, report *pgstate.Report) {
	share := func(took time.Duration) float64 { return took.Seconds() / loadMemory.Seconds() }
	next := m.recent(now)
	next.committing += share(report.Took)
	for number, work := range report.Work {
		next.applying[number] += share(work.Applying)
		next.delivering[number] += share(work.Delivering)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.load = next
	m.at = now
}

// recent returns a copy of the load, faded to a time.
func (m *loadMeter) recent(now time.Time) load {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	kept := math.Exp(-now.Sub(m.at).Seconds() / loadMemory.Seconds())
	fade := func(shares map[int]float64) map[int]float64 {
		faded := make(map[int]float64, len(shares))
		for number, share := range shares {
			faded[number] = share * kept
		}
		return faded
	}
	return load{committing: m.load.committing * kept, applying: fade(m.load.applying), delivering: fade(m.load.delivering)}
}
