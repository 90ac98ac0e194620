// Package windows is the arithmetic of time: which windows hold an event, how
// they are cut into slices, when sessions merge, and where watermarks stand.
// It does no I/O, and the clock is always an argument.
//
// Times are milliseconds since 1970. Windows are laid on the wall clock of the
// job's zone; Zone converts instants to it.
package windows

// Kind is a family of windows.
type Kind uint8

// The kinds of window.
const (
	None Kind = iota // one window that holds all time
	Tumble
	Hop
	Cumulate
	Session
)

func (k Kind) String() string {
	return [...]string{"no window", "TUMBLE", "HOP", "CUMULATE", "SESSION"}[k]
}

// EachMillisecond is the windows of an operator that works on rows in the order of their time.
var EachMillisecond = Spec{Kind: Tumble, Size: 1}

// Spec describes the windows of a query, in milliseconds.
type Spec struct {
	Kind   Kind
	Size   int64 // the length; CUMULATE's greatest length; SESSION's gap
	Step   int64 // HOP's slide; CUMULATE's step
	Offset int64
}
