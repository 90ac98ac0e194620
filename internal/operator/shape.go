package operator

import (
	"time"

	"pgweir/internal/groups"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Shape is what all operators have in common: their input rows, and how time cuts those.
//
// An input row is the time (NULL if there is no window), the Keys, then the Values.
type Shape struct {
	Keys   []value.Field // names are unique and say what the key is
	Values []value.Field
	// LongKeys is set if the Keys are a whole row, which MaxKeyBytes doesn't limit.
	LongKeys bool
	// CarriedKeys is how many of the last Keys are only held, and must come back as they came.
	// In the others, -0.0 is 0.0 and a MAP has no order.
	CarriedKeys int
	// FoldsZeros is set if the job's state has always had 0.0 for -0.0. It must go on so, or a
	// row that is taken back would not be found.
	FoldsZeros bool
	// Retracts is set if input rows can have a weight of -1.
	Retracts bool
	// Weighted is set if the operator takes its own rows back by their weights, and not by
	// withdrawing their origins; see weighted.go.
	Weighted bool
	// Tallies is set if the input is a weighted operator's rows as they are, and has their times.
	Tallies bool

	Window   windows.Spec
	Time     value.Type // TIMESTAMP or TIMESTAMP_LTZ
	Zone     *time.Location
	Proctime bool  // the time is the clock's
	Delay    int64 // how far the watermark trails event time, in milliseconds
	Behind   int64 // how far earlier stages hold the watermark back from the sources'; part of Delay
	OnUpdate bool  // rows appear as they change, not when the window closes
	// AfterWindows is set if the input rows are the results of other operators' windows.
	AfterWindows bool
	// Final is set if the rows reach a sink that can't take a row back. Each window is
	// then published once: idleness doesn't flush it, and later events are late.
	Final bool
	// KeepsState is set if the rows come from a table of changes. Any of those may change at any
	// time, so retention deletes nothing; only windows that are final lose their state.
	KeepsState bool
	// Revised is set if a record that is in time can change an input row of any age, as after a
	// LEAD. No window is then ever final.
	Revised bool
	// Lateness is the rule for late events, before any state has expired.
	Lateness windows.Lateness
}

// The positions of the columns that a window adds to a row, and how many they are.
const (
	WindowStart = iota // TIMESTAMP(3)
	WindowEnd          // TIMESTAMP(3)
	WindowTime         // TIMESTAMP(3), or TIMESTAMP_LTZ(3) if the time column is
	WindowColumns
)

// WindowFields returns the columns that a window on a time column adds.
func WindowFields(time value.Type) []value.Field {
	const millis = 3
	return []value.Field{
		{Name: "window_start", Type: value.TimestampType(millis)},
		{Name: "window_end", Type: value.TimestampType(millis)},
		{Name: "window_time", Type: value.Type{Kind: time.Kind, Precision: millis}},
	}
}

// KeyCodec returns the codec of the Keys.
func (s *Shape) KeyCodec() groups.Codec {
	if s.FoldsZeros {
		return groups.NewCodec(s.Keys)
	}
	carried := len(s.Keys) - s.CarriedKeys
	return append(groups.NewCodec(s.Keys[:carried]), groups.NewExactCodec(s.Keys[carried:])...)
}

// GroupFields returns the columns that a group's rows begin with: the window's, then the Keys.
func (s *Shape) GroupFields() []value.Field { return append(WindowFields(s.Time), s.Keys...) }

// KeepsStateForGood reports whether the passing of time frees none of the operator's state.
func (s *Shape) KeepsStateForGood() bool {
	return s.Window.Kind == windows.None || s.Revised || s.KeepsState && !s.Lateness.Strict
}
