package table

import (
	"bytes"
	"cmp"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
)

// output holds rows, still encoded, from the scan that finds them until it pauses.
type output struct {
	// inOrder is set if the rows that are queued together are to leave in the order of their changes.
	inOrder bool

	queued []outgoing
	text   pgwire.Store
	arena  value.Arena
	row    []value.Value
}

// outgoing is the rows of one source row, to be given or taken back.
type outgoing struct {
	key, rows []byte
	weight    int64 // how many times; negative to take them back
	cause     int32
	rank      uint64 // see version
	again     bool   // they were given before, but a sink refused them
}

func (o *output) add(rows outgoing) {
	if len(rows.rows) > 0 {
		rows.key = o.text.Keep(rows.key)
		rows.rows = o.text.Keep(rows.rows)
		o.queued = append(o.queued, rows)
	}
}

func (o *output) reset() {
	o.queued = o.queued[:0]
	o.text.Reset()
	o.arena.Reset()
}

func (o *output) sort() {
	if o.inOrder {
		slices.SortStableFunc(o.queued, func(a, b outgoing) int { return cmp.Compare(a.rank, b.rank) })
	}
}

// emit delivers the queued rows. It may use the Store.
func (o *output) emit(out *operator.Emitter, codec *rowCodec) error {
	o.sort()
	for i := range o.queued {
		queued := &o.queued[i]
		// A sink must get a row together with the one that replaces it.
		isReplaced := queued.weight == -1 && i+1 < len(o.queued) && o.queued[i+1].weight > 0 && bytes.Equal(o.queued[i+1].key, queued.key)
		weight := max(-1, min(queued.weight, 1))
		for rest := queued.rows; len(rest) > 0; {
			o.row, rest = codec.decode(o.row[:0], rest, &o.arena)
			for range queued.weight * weight {
				out.Emit(originOf(queued.cause), weight, o.row)
				if isReplaced {
					continue
				}
				if err := out.Pause(); err != nil {
					return err
				}
			}
		}
	}
	err := out.Flush()
	o.reset()
	return err
}
