package over

import (
	"fmt"

	"pgweir/internal/groups"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/value"
)

// The functions here need all the values of their frame, which no checkpoint could hold. They
// read the frame again, and refuse a row whose frame is too large for that.

// The most rows in a frame of a DISTINCT aggregate, and of a list or a percentile.
const mostDistinctRows, mostGatheredRows = 100_000, 10_000

// distinct is a DISTINCT aggregate. It reads its frame once after a checkpoint, and then follows it.
type distinct struct {
	unstored
	*site
	layout  *aggregate.Layout
	codec   groups.Codec
	tooMany error

	copies map[string]int64 // by encoded arguments; nil until the frame has been read
	state  aggregate.State
	args   []value.Value
	key    []byte
	out    [1]value.Value
}

func newDistinct(s *site) *distinct {
	s.frame.rereads = true
	var fields []value.Field
	for _, arg := range s.Args {
		fields = append(fields, s.fields[arg])
	}
	d := &distinct{site: s, layout: s.newLayout(), codec: groups.NewCodec(fields), args: make([]value.Value, len(fields))}
	d.tooMany = fmt.Errorf("the frame of %s(DISTINCT ...) has more than %d rows; shorten it, or use a HOP window", s.Function, mostDistinctRows)
	d.state = d.layout.NewState()
	return d
}

func (d *distinct) load([]value.Value)       { d.copies = nil }
func (d *distinct) add(row []value.Value)    { d.count(row, 1) }
func (d *distinct) remove(row []value.Value) { d.count(row, -1) }

func (d *distinct) count(row []value.Value, weight int64) {
	// The margin keeps a frame that stays near the limit from being read for every row.
	const mostValues = mostDistinctRows * 5 / 4
	if len(d.copies) > mostValues {
		d.copies = nil
	}
	if d.copies == nil || !d.layout.Takes(0, row) {
		return
	}
	for i, arg := range d.Args {
		d.args[i] = row[arg]
	}
	d.key = d.codec.Append(d.key[:0], d.args)
	before := d.copies[string(d.key)]
	after := before + weight
	if after == 0 {
		delete(d.copies, string(d.key))
	} else {
		d.copies[string(d.key)] = after
	}
	if before == 0 || after == 0 {
		d.layout.AddDistinct(&d.state, 0, d.args[0], weight)
	}
}

func (d *distinct) result() (value.Value, error) {
	if d.frame.count > mostDistinctRows {
		return value.Null, d.tooMany
	}
	if d.copies == nil {
		d.copies = map[string]int64{}
		d.state.Clear()
		for row := range d.frame.all() {
			d.add(row)
		}
	}
	err := d.layout.Results(&d.state, d.out[:])
	return d.out[0], err
}

// gathered is a list or a percentile. It reads its frame for each result.
type gathered struct {
	unstored
	unmoved
	frame    *frame
	gatherer *aggregate.Gatherer
	tooMany  error
}

func newGathered(s *site) *gathered {
	s.frame.rereads = true
	return &gathered{
		frame: s.frame, gatherer: aggregate.NewGatherer(s.Call, s.fields),
		tooMany: fmt.Errorf("the frame of %s has more than %d rows; shorten it", s.Function, mostGatheredRows),
	}
}

func (g *gathered) result() (value.Value, error) {
	if g.frame.count > mostGatheredRows {
		return value.Null, g.tooMany
	}
	g.gatherer.Reset()
	for row := range g.frame.all() {
		g.gatherer.Add(row)
	}
	return g.gatherer.Result()
}
