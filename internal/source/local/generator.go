package local

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"pgweir/internal/source"
	"pgweir/internal/sql/option"
	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

// GeneratedTopic names a generator's one log.
const GeneratedTopic = "datagen"

// Generator makes up rows, as JSON, from the options of Flink's datagen connector. The row at
// an offset has that offset's value of each sequence; its other values are drawn anew.
type Generator struct {
	Rows int64 // how many there are; source.NoLimit for no end
	Rate int64 // rows a second; 0 for as fast as they go

	write valueWriter
}

// NewGenerator reads a table's options, and records their faults in the set.
func NewGenerator(o *option.Set, columns []value.Field, zone *time.Location) *Generator {
	const flinkRate = 10_000
	g := &Generator{Rows: o.Count("number-of-rows", source.NoLimit), Rate: o.Count("rows-per-second", flinkRate)}
	if g.Rate == 0 {
		o.Fail("rows-per-second", "'rows-per-second' is at least 1")
	}
	fields := &fieldOptions{Set: o, zone: zone, shortestSequence: source.NoLimit}
	g.write = fields.rowWriter("fields", columns)
	g.Rows = min(g.Rows, fields.shortestSequence)
	for _, key := range o.Keys() {
		if strings.HasPrefix(key, "fields.") && !slices.Contains(fields.known, key) {
			o.Fail(key, "'%s' names no column, or is not an option for its type and kind%s", key, suggest.Hint(key, fields.known))
		}
	}
	return g
}

func (g *Generator) extents(context.Context) ([]source.Extent, error) {
	return []source.Extent{{Partition: source.Partition{Topic: GeneratedTopic}, End: g.Rows}}, nil
}

func (g *Generator) read(ctx context.Context, from source.Position, deliver func([]source.Record) error) error {
	const chunksPerSecond = 20
	most := int64(chunkRecords)
	pace := rate.NewLimiter(rate.Inf, 0)
	if g.Rate > 0 {
		most = min(most, max(g.Rate/chunksPerSecond, 1))
		pace = rate.NewLimiter(rate.Limit(g.Rate), int(most))
	}
	var records []source.Record
	var text []byte
	for next := from.Next; next < from.Until; {
		now := time.Now()
		records = records[:0]
		text = text[:0]
		for end := next + min(most, from.Until-next); next < end && len(text) < chunkBytes; next++ {
			start := len(text)
			text = g.write(text, moment{offset: next, now: now})
			records = append(records, source.Record{Offset: next, Timestamp: now.UnixMilli(), Value: text[start:]})
		}
		if err := deliver(records); err != nil {
			return err
		}
		if err := pace.WaitN(ctx, len(records)); err != nil {
			return err
		}
	}
	return nil
}
