package ingest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sort"
	"time"

	"pgweir/internal/flow"
	"pgweir/internal/format/decode"
	"pgweir/internal/operator"
	"pgweir/internal/source"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
)

// NewLane returns a lane for one goroutine to deliver the sources' chunks to.
func (c *Collector) NewLane(sources []*plan.Source) source.Lane {
	var readings []*reading
	for _, table := range sources {
		readings = append(readings, c.newReading(table, c.Job.Inserts))
	}
	return func(ctx context.Context, chunk *source.Chunk) error {
		for _, r := range readings {
			if cursor := c.places[Place{r.source.Name, chunk.Partition}]; cursor != nil {
				if err := r.take(ctx, cursor, chunk); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// reading is one lane's way through one source table. It takes records a portion
// at a time: decode, evaluate, and only then lock the batch and fold.
type reading struct {
	*Collector
	source  *plan.Source
	decoder decode.Decoder
	changes *changeReading // in place of the decoder, for a table of changes
	timeOf  expr.Eval
	clock   *operator.Clock
	routes  []*route
	portion portionSize
	columns columnWatch
	part    int32 // of the letter that is being replayed

	env     expr.Env
	place   *Place
	records []source.Record
	arrived time.Time // the records were in their partition by then
	rows    decode.Rows
	units   []unit
	input   flow.Rows // From is the row's number
	unitOf  []int32   // for each row

	madeBytes int // the most that a branch has made of the portion
}

// unit is what fails or counts as a whole: a record, or the row before of a change. The units
// of records come first, in their order, and each has one outcome in each INSERT.
type unit struct {
	record, part int32
	time         int64 // the latest event time in its rows, in microseconds
	watermark    int64 // the partition's, before it
	good         bool  // some INSERT could take it
}

func (c *Collector) newReading(table *plan.Source, inserts []*plan.Insert) *reading {
	r := &reading{
		Collector: c, source: table,
		env: expr.Env{Zone: c.Job.Settings.Zone}, portion: newPortionSize(), arrived: time.Now(),
	}
	switch {
	case table.Retracts:
		r.changes = r.newChangeReading()
	case table.Versions:
		r.decoder = table.Format.NewVersionDecoder(table.Schema, c.Log)
	default:
		r.decoder = table.Format.NewDecoder(table.Schema, c.Log)
	}
	r.rows = decode.Rows{Width: len(table.Schema.Columns), Arena: &r.env.Arena}
	r.columns = newColumnWatch(table)
	if table.Time != nil {
		r.timeOf = expr.Compile(table.Time)
		r.clock = operator.NewClock(table.Time.Type, r.env.Zone)
		r.rows.Width++
	}
	for _, insert := range inserts {
		if route := r.newRoute(insert); route != nil {
			r.routes = append(r.routes, route)
		}
	}
	if c.Job.ReadsWatermark(table) {
		r.portion.most = 1 // the watermark moves with each record
	}
	return r
}

func (r *reading) take(ctx context.Context, cursor *cursor, chunk *source.Chunk) error {
	until, bounded := r.Ends[cursor.Place]
	if !bounded {
		until = source.NoLimit
	}
	// Tables on one topic share its reader, and needn't start or end together.
	before := func(offset int64) int {
		return sort.Search(len(chunk.Records), func(i int) bool { return chunk.Records[i].Offset >= offset })
	}
	first := before(cursor.Next)
	r.arrived = cursor.arrival(chunk)
	for rest := chunk.Records[first:max(first, before(until))]; len(rest) > 0; {
		r.env.Watermark = operator.WatermarkValue(cursor.reached)
		records, err := r.evaluateSome(ctx, &cursor.Place, rest)
		if err != nil {
			return err
		}
		rest = rest[len(records):]
		reached := r.advance(cursor.reached)
		if err := r.lock(ctx); err != nil {
			return err
		}
		r.fold()
		r.filling.Counts.Records += int64(len(records))
		r.filling.BySource[r.source.Name] += int64(len(records))
		// A stream of changes can only resume between transactions, which share an offset.
		cursor.reached = reached
		cursor.Idle = false
		if r.source.CDC != nil {
			cursor.unfinished = true
		} else {
			cursor.Next = records[len(records)-1].Offset + 1
			cursor.Watermark = reached
			cursor.Landmark = source.LandmarkOf(&records[len(records)-1])
		}
		r.mutex.Unlock()
	}
	// A snapshot holds changes from past the end, which must not be read again.
	if r.source.CDC != nil {
		until = source.NoLimit
	}
	r.finish(cursor, chunk, until)
	return nil
}

// evaluate does all that can fail for a record, and changes nothing shared.
func (r *reading) evaluate(ctx context.Context, place *Place, records []source.Record) error {
	r.place = place
	r.records = records
	r.env.Now = time.Now().UnixMicro()
	r.env.Arena.Reset()
	r.madeBytes = 0
	if err := r.decode(ctx); err != nil {
		return err
	}
	for _, fault := range r.rows.Faults {
		for _, route := range r.routes {
			if route.reads[fault.Column] {
				route.fail(int32(fault.Row), fault.Err)
			}
		}
	}
	if r.timeOf != nil {
		r.stamp()
	}
	r.columns.observe(&r.rows)
	for _, route := range r.routes {
		if err := route.evaluate(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) decode(ctx context.Context) (err error) {
	r.rows.Reset()
	r.unitOf = r.unitOf[:0]
	r.input.From = r.input.From[:0]
	for _, route := range r.routes {
		route.reset()
	}
	r.units = append(r.units[:0], make([]unit, len(r.records))...)
	for i := range r.units {
		r.units[i].record = int32(i)
		r.units[i].time = math.MinInt64
	}
	if r.changes != nil {
		err = r.decodeChanges(ctx)
	} else {
		err = r.decodeRows(ctx)
	}
	r.input.Width = r.rows.Width
	r.input.Values = r.rows.Values
	return err
}

func (r *reading) decodeRows(ctx context.Context) error {
	for i := range r.records {
		err := r.decoder.Decode(ctx, &r.records[i], r.place.Partition, &r.rows)
		if err != nil {
			if err := r.checkDecoded(int32(i), err); err != nil {
				return err
			}
		}
		for len(r.unitOf) < r.rows.Len() {
			r.addInput(int32(i))
		}
	}
	return nil
}

// checkDecoded rejects a record that is malformed, and returns any other error of the decoder's.
func (r *reading) checkDecoded(record int32, err error) error {
	if _, isMalformed := errors.AsType[*decode.Malformed](err); isMalformed {
		r.reject(record, err)
	} else if err != nil {
		return fmt.Errorf("offset %d of %s: %w", r.records[record].Offset, r.place.Partition, err)
	}
	return nil
}

// addInput makes the next decoded row a unit's, and an input of the steps.
func (r *reading) addInput(unit int32) {
	r.input.From = append(r.input.From, int32(len(r.unitOf)))
	r.unitOf = append(r.unitOf, unit)
}

// reject makes a unit a dead letter in every INSERT.
func (r *reading) reject(unit int32, err error) {
	for _, route := range r.routes {
		route.reject(unit, err)
	}
}

// advance returns the partition's watermark after the portion. Filtered records
// move it, and bad ones don't.
func (r *reading) advance(watermark int64) int64 {
	latest := int64(math.MinInt64)
	for i := range r.records {
		unit := &r.units[i]
		unit.watermark = watermark
		if unit.good && unit.time > latest {
			latest = unit.time
			watermark = max(watermark, r.clock.Passed(latest-r.source.Delay.Microseconds()))
		}
	}
	return watermark
}

// fold adds the portion to the batch, under the lock.
func (r *reading) fold() {
	for _, route := range r.routes {
		route.fold(r.filling)
	}
	r.columns.report(&r.filling.Columns)
}

func (r *reading) placed(unit int32) Placed {
	record := r.units[unit].record
	placed := Placed{Place: r.place, Record: r.records[record], Part: r.units[unit].part}
	if r.changes != nil {
		placed.Headers = r.changes.withIdentity(placed.Headers, &r.changes.changes[record])
	}
	return placed
}
