package table

import (
	"bytes"
	"cmp"
	"slices"

	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// output holds rows, still encoded, from the scan that finds them until it pauses.
type output struct {
	// toSink is set if the rows go to a sink. Those that are queued together then leave in the
	// order of their changes.
	toSink bool

	queued  []queuedRows
	text    shelf
	encoded []byte
	arena   value.Arena
	row     []value.Value
}

// outgoing is the rows of one source row, to be given or taken back.
type outgoing struct {
	key, rows []byte
	weight    int64 // how many times; negative to take them back
	cause     int32
	rank      uint64 // see version
	again     bool   // they were given before, but a sink refused them
}

// queuedRows is an outgoing whose key and rows are on the output's shelf.
type queuedRows struct {
	weight   int64
	rank     uint64
	position uint32
	cause    int32
	again    bool
}

func (o *output) add(rows outgoing) {
	if len(rows.rows) > 0 {
		o.encoded = append(appendSized(o.encoded[:0], rows.key), rows.rows...)
		position := o.text.keep(o.encoded)
		o.queued = append(o.queued, queuedRows{weight: rows.weight, rank: rows.rank, position: position, cause: rows.cause, again: rows.again})
	}
}

// at returns the i-th of the queued rows. They last until reset.
func (o *output) at(i int) outgoing {
	queued := &o.queued[i]
	text := o.text.at(queued.position)
	key := text.sized()
	return outgoing{key: key, rows: text, weight: queued.weight, cause: queued.cause, rank: queued.rank, again: queued.again}
}

func (o *output) reset() {
	o.queued = o.queued[:0]
	o.text.release()
	o.arena.Reset()
}

func (o *output) sort() {
	if o.toSink {
		slices.SortStableFunc(o.queued, func(a, b queuedRows) int { return cmp.Compare(a.rank, b.rank) })
	}
}

// emit delivers the queued rows. It may use the Store.
func (o *output) emit(out *operator.Emitter, codec *rowCodec) error {
	o.sort()
	for i := range o.queued {
		queued := o.at(i)
		// A row must leave together with the one that replaces it.
		isReplaced := queued.weight == -1 && i+1 < len(o.queued) && o.queued[i+1].weight > 0 && bytes.Equal(o.at(i+1).key, queued.key)
		weight := max(-1, min(queued.weight, 1))
		for rest := queued.rows; len(rest) > 0; {
			o.row, rest = codec.decode(o.row[:0], rest, &o.arena)
			for range queued.weight * weight {
				out.Emit(originOf(queued.cause), weight, o.row)
				if isReplaced {
					continue
				}
				if err := o.pause(out); err != nil {
					return err
				}
			}
		}
	}
	err := out.Flush()
	o.reset()
	return err
}

// pause delivers a chunk if one is due. A sink needs a statement for each, so its chunks are
// large. Those for a later stage are best small: they stay in the processor's cache.
func (o *output) pause(out *operator.Emitter) error {
	const smallChunk = 256
	if !o.toSink && out.Rows() >= smallChunk {
		return out.Flush()
	}
	return out.Pause()
}
