package aggregate

import (
	"errors"
	"math"

	"pgweir/internal/sql/value"
)

// ErrFrequencies reports a PERCENTILE over more values than can be counted.
var ErrFrequencies = errors.New("the frequencies add up to more than a BIGINT holds")

// Place is where a percentile lies among a group's values. Ranks count from 1.
type Place struct {
	Lower, Higher int64 // the ranks of the values on either side; the same if it is one of them
	position      float64
}

// PlaceOf returns the place of a percentage, from 0 to 1, among one or more values.
func PlaceOf(percentage float64, count int64) Place {
	// The conversions keep the compiler from fusing operations, which would round otherwise than Flink.
	position := float64(percentage*float64(count-1)) + 1
	if position >= float64(count) {
		return Place{Lower: count, Higher: count}
	}
	return Place{Lower: int64(math.Floor(position)), Higher: int64(math.Ceil(position)), position: position}
}

func (p Place) interpolate(lower, higher float64) float64 {
	if lower == higher || p.Lower == p.Higher {
		return lower
	}
	return float64((float64(p.Higher)-p.position)*lower) + float64((p.position-float64(p.Lower))*higher)
}

// Percentiles returns a PERCENTILE's result over so many values. find gives the values at the
// place of the numbered percentage.
func (h *Holistic) Percentiles(count int64, find func(number int, place Place) (lower, higher float64)) value.Value {
	if count <= 0 || len(h.Options.Percentages) == 0 {
		return value.Null
	}
	results := make([]value.Value, len(h.Options.Percentages))
	for i, percentage := range h.Options.Percentages {
		place := PlaceOf(percentage, count)
		results[i] = value.Float(place.interpolate(find(i, place)))
	}
	if h.Type.Kind == value.KindArray {
		return value.List(results)
	}
	return results[0]
}
