package ingest

import (
	"context"
	"fmt"
	"slices"

	"pgweir/internal/operator/table"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/windows"
)

// Replayer takes dead letters in again, each in its own INSERT only. They move
// no offset and no watermark.
type Replayer struct {
	collector *Collector
	readings  map[[2]string]*reading
}

// NewReplayer returns a replayer that fills the collector's batch.
func NewReplayer(c *Collector) *Replayer { return &Replayer{c, map[[2]string]*reading{}} }

// Replay gives a letter a new outcome, and reports whether the batch is full.
func (p *Replayer) Replay(ctx context.Context, id int64, letter Letter) (bool, error) {
	c, name := p.collector, [2]string{letter.Source, letter.Insert}
	r := p.readings[name]
	if r == nil {
		from := slices.IndexFunc(c.Job.Sources, func(s *plan.Source) bool { return s.Name == letter.Source })
		insert := slices.IndexFunc(c.Job.Inserts, func(i *plan.Insert) bool { return i.Name == letter.Insert })
		if from < 0 || insert < 0 {
			return false, fmt.Errorf("dead letter %d is from %q to %q, which the job doesn't have", id, letter.Source, letter.Insert)
		}
		r = c.newReading(c.Job.Sources[from], c.Job.Inserts[insert:insert+1])
		p.readings[name] = r
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !r.replayRemoval(ctx, letter) {
		if err := r.replayRecord(ctx, letter); err != nil {
			return false, err
		}
	}
	c.filling.Replayed = append(c.filling.Replayed, id)
	return full(c.filling, 0), nil
}

func (r *reading) replayRecord(ctx context.Context, letter Letter) error {
	r.part = letter.Part
	if r.changes != nil {
		letter.Headers = r.changes.takeIdentity(letter.Headers)
		r.changes.replay = table.ReplayKnown
		if letter.Part == partUnknown {
			r.changes.replay = table.ReplayUnknown
		}
	}
	if err := r.evaluate(ctx, letter.Place, []source.Record{letter.Record}); err != nil {
		return err
	}
	for i := range r.units {
		r.units[i].watermark = windows.MinTime
	}
	r.fold()
	return nil
}

// Cut takes the batch of the letters that have been replayed since the last.
func (p *Replayer) Cut() *Batch { return p.collector.Cut() }
