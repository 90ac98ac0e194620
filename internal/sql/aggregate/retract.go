package aggregate

import "pgweir/internal/sql/value"

// Pick is a call whose result is one of its input values: MIN, MAX, FIRST_VALUE or
// LAST_VALUE. Its partial can't give a value back. So where rows are taken back, all the
// values are kept in order beside it, and the partial is set from the first of those.
type Pick struct {
	Call    int
	ByTime  bool // the order is by the event's time, and only then by value
	Reverse bool // the greatest comes first
}

// picker is the accumulator of a Pick.
type picker interface {
	pick() Pick
	clear(s *State)
}

func (a *extreme) pick() Pick     { return Pick{Reverse: a.sign > 0} }
func (a *extreme) clear(s *State) { a.best.set(s, value.Null) }

func (a *firstOrLast) pick() Pick { return Pick{ByTime: true, Reverse: a.sign > 0} }

func (a *firstOrLast) clear(s *State) {
	a.best.set(s, value.Null)
	clear(s.Words[a.time.at : a.offset.at+1])
}

// Picks lists the layout's calls that pick a value.
func (l *Layout) Picks() (picks []Pick) {
	for i, call := range l.calls {
		if accumulator, ok := call.accumulator.(picker); ok {
			pick := accumulator.pick()
			pick.Call = i
			picks = append(picks, pick)
		}
	}
	return picks
}

// ClearPick makes a Pick's partial empty.
func (l *Layout) ClearPick(s *State, call int) { l.calls[call].accumulator.(picker).clear(s) }

// OfferPick folds one value into a Pick's partial.
func (l *Layout) OfferPick(s *State, call int, v value.Value, time int64) {
	l.calls[call].add(s, v, &Event{Weight: 1, Time: time})
}
