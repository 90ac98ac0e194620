package ordered

import (
	"errors"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/sql/value"
)

// Output takes a machine's results.
type Output struct {
	results *results
	weight  int64 // -1 for the machine that says what has been published
}

// Add emits a result, which has the time of the row at some position. It copies the values.
func (o *Output) Add(position int64, values []value.Value) {
	s := o.results
	if s.oldHasEnded && len(s.order) == 0 {
		s.emitRow(position, o.weight, values)
		s.replay.fail(s.replay.Out.Pause())
		return
	}
	s.encoded = s.resultCodec.Append(s.encoded[:0], values)
	s.count(result{position: position, encoded: string(s.encoded)}, o.weight)
}

// Refuse says why an input row has no result.
func (o *Output) Refuse(row Row, err error) {
	s := o.results
	s.encoded = s.rowCodec.Append(s.encoded[:0], row.Values)
	s.count(result{position: row.Position, encoded: string(s.encoded), refusal: err.Error()}, o.weight)
}

// result is a row that a machine has emitted or refused.
type result struct {
	position int64
	encoded  string
	refusal  string
}

// results holds what the two machines have emitted for a key, so that what they agree on cancels.
type results struct {
	replay *replay
	// oldHasEnded is set once the old machine has no more to say. Nothing can cancel a further result.
	oldHasEnded bool

	weights map[result]int64
	order   []result
	bytes   int

	resultCodec, rowCodec groups.Codec
	encoded               []byte
	decoded, row          []value.Value
}

func newResults(r *replay) results {
	return results{
		replay: r, weights: map[result]int64{}, decoded: make([]value.Value, len(r.program.Results)),
		resultCodec: groups.NewExactCodec(r.program.Results), rowCodec: groups.NewExactCodec(r.Values),
	}
}

func (s *results) count(r result, weight int64) {
	const overhead = 160
	if _, known := s.weights[r]; !known {
		s.order = append(s.order, r)
		s.bytes += overhead + len(r.encoded)
	}
	s.weights[r] += weight
}

func (s *results) emitIfMany() error {
	const mostBytes = budget.Chunk / 4
	if s.bytes < mostBytes {
		return s.replay.err
	}
	return s.emit()
}

// emit takes back the results that only the old machine has, and then adds those that only the new one has.
func (s *results) emit() error {
	for _, sign := range [...]int64{-1, 1} {
		for _, r := range s.order {
			if weight := s.weights[r]; weight*sign > 0 {
				s.emitResult(r, weight)
			}
		}
	}
	for _, r := range s.order {
		delete(s.weights, r)
	}
	s.order = s.order[:0]
	s.bytes = 0
	if s.replay.err != nil {
		return s.replay.err
	}
	return s.replay.Out.Pause()
}

func (s *results) emitResult(r result, weight int64) {
	if r.refusal != "" {
		identity := slices.Concat([]byte(s.replay.key.key), []byte(r.encoded))
		s.replay.Out.AddRefusal(s.replay.timeOf(r.position), weight, identity, errors.New(r.refusal))
		return
	}
	s.resultCodec.Decode([]byte(r.encoded), s.decoded)
	s.emitRow(r.position, weight, s.decoded)
}

func (s *results) emitRow(position, weight int64, values []value.Value) {
	s.row = append(append(s.row[:0], s.replay.keyValues...), values...)
	s.replay.Out.Add(s.replay.timeOf(position), weight, s.row)
}
