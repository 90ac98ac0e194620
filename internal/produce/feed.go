package produce

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"pgweir/internal/format/datafile"
	"pgweir/internal/rides"
	"pgweir/internal/suggest"
)

// Feed says how to send rows.
type Feed struct {
	Rate float64      // messages a second; 0 for as fast as they go
	Key  string       // the field whose value is the message's key; "" for none
	Log  *slog.Logger // hears of outages; may be nil
}

// Send sends the rows that next gives, until that returns io.EOF or fails. In either case
// it returns only when the brokers have acknowledged the rows before, and it waits out
// an outage. Once ctx ends, it waits a few seconds at most.
func (p *Producer) Send(ctx context.Context, feed Feed, next func() (datafile.Row, error)) error {
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go p.watchOutages(watching, cmp.Or(feed.Log, slog.New(slog.DiscardHandler)))
	stop := p.failAfter(ctx)
	defer stop()

	err := p.queue(ctx, feed, next)
	return cmp.Or(p.flush(), err)
}

func (p *Producer) queue(ctx context.Context, feed Feed, next func() (datafile.Row, error)) error {
	pace := rate.NewLimiter(rate.Inf, 0)
	if feed.Rate > 0 {
		// Timers are too coarse to space each message at high rates.
		pace = rate.NewLimiter(rate.Limit(feed.Rate), 1+int(min(feed.Rate/50, 1e6)))
	}
	for first := true; ; first = false {
		if err := pace.Wait(ctx); err != nil {
			return err
		}
		row, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var key []byte
		if feed.Key != "" {
			key, err = keyOf(row.Message, feed.Key, first)
			if err != nil {
				return fmt.Errorf("line %d: %w", row.Line, err)
			}
		}
		if err := p.send(row.Line, key, row.Message); err != nil {
			return err
		}
	}
}

// keyOf returns a field's value as text, or nil if it is null. A field that is
// missing from the first row is taken for a misspelling, and later for null.
func keyOf(message []byte, name string, first bool) ([]byte, error) {
	fields := Fields(message)
	value, found := fields[name]
	if !found {
		names := slices.Sorted(maps.Keys(fields))
		if i := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) }); i >= 0 {
			value = fields[names[i]]
		} else if first || fields == nil {
			return nil, fmt.Errorf("there is no field %q to be the key%s", name, suggest.Hint(name, names))
		}
	}
	var text *string
	if json.Unmarshal(value, &text) != nil {
		return value, nil
	} else if text == nil {
		return nil, nil
	}
	return []byte(*text), nil
}

// Fields returns a message's fields, or nil if it is not a JSON object.
func Fields(message []byte) (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(message, &fields) // which leaves nil on failure
	return fields
}

// Rides returns rows for Send: made-up rides, dated by the clock, of which a fraction
// are late. There are count of them, or with 0 no end.
func Rides(seed uint64, lateFraction float64, count int, clock func() time.Time) func() (datafile.Row, error) {
	generator := rides.New(seed, lateFraction)
	made := 0
	return func() (datafile.Row, error) {
		if made == count && count > 0 {
			return datafile.Row{}, io.EOF
		}
		made++
		return datafile.Row{Line: made, Message: generator.Next(clock()).AppendJSON(nil)}, nil
	}
}
