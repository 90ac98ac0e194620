package ingest

import (
	"context"
	"errors"

	"pgweir/internal/budget"
	"pgweir/internal/flow"
	"pgweir/internal/source"
)

// portionBytes is about the most that the records of a portion take. Decoded, they may
// take ten times as much.
const portionBytes = budget.Chunk / 8

// portionSize is how many records a lane evaluates at once. It shrinks while the steps
// make much of each record, as a lookup with many matches does.
type portionSize struct {
	most    int // what suits the job's flows
	current int
}

func newPortionSize() portionSize {
	return portionSize{most: flow.Portion(nil), current: flow.Portion(nil)}
}

// cut returns the first records, as many as make a portion and one at least.
func (p *portionSize) cut(records []source.Record) []source.Record {
	records = records[:min(len(records), p.current, p.most)]
	bytes := 0
	for i := range records {
		bytes += len(records[i].Key) + len(records[i].Value)
		if bytes >= portionBytes {
			return records[:i+1]
		}
	}
	return records
}

// evaluateSome evaluates a portion from the start of the records, and returns it.
func (r *reading) evaluateSome(ctx context.Context, place *Place, records []source.Record) ([]source.Record, error) {
	size := &r.portion
	for {
		portion := size.cut(records)
		err := r.evaluate(ctx, place, portion)
		if errors.Is(err, flow.ErrTooLarge) {
			size.current = max(len(portion)/4, 1)
			continue
		}
		if len(portion) == size.current && r.madeBytes+r.env.Arena.Used() < budget.Chunk/4 {
			size.current = min(2*size.current, size.most)
		}
		return portion, err
	}
}
