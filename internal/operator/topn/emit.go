package topn

import (
	"pgweir/internal/operator/ranking"
	"pgweir/internal/sql/value"
)

// move is a row whose places in the result have changed.
type move struct {
	entry
	from, to ranking.Places
}

// shown returns what the result shows of some places: not those that the offset skips, and not
// their numbers unless the rows are numbered.
func (s Spec) shown(places ranking.Places) ranking.Places {
	if skipped := s.Offset + 1 - places.First; skipped > 0 {
		if s.Function != ranking.RowNumber {
			return ranking.Places{}
		}
		places.First += skipped
		places.Copies -= skipped
	}
	switch {
	case places.Copies <= 0:
		return ranking.Places{}
	case s.Numbered:
		return places
	default:
		return ranking.Places{Copies: places.Copies}
	}
}

// emitEarly emits the moves so far, if the partition's result may be too large to hold them all.
func (w *walk) emitEarly() error {
	if w.spec.hasFewRows() {
		return nil
	}
	return w.emitMoves()
}

// emitMoves takes back the places that rows have left, and only then emits those that they have
// taken. So no place is ever held by two rows, if the moves are a whole partition's.
func (w *walk) emitMoves() error {
	for i := range w.moves {
		m := &w.moves[i]
		if err := w.emit(&m.entry, -1, m.from, m.to); err != nil {
			return err
		}
	}
	for i := range w.moves {
		m := &w.moves[i]
		if err := w.emit(&m.entry, 1, m.to, m.from); err != nil {
			return err
		}
	}
	if w.moves != nil {
		w.spareMoves = w.moves[:0]
	}
	w.moves = nil
	return w.pause()
}

// emit adds or takes back a row in some places, apart from those that are also among others.
func (w *walk) emit(e *entry, sign int64, places, except ranking.Places) error {
	if places.Copies == 0 {
		return nil
	}
	w.load(w.partition, e)
	switch {
	case !w.isDue():
	case w.spec.Numbered && w.spec.Function == ranking.RowNumber:
		return w.emitEachNumber(sign, places, except)
	case places.First == except.First:
		w.emitRow(sign*max(places.Copies-except.Copies, 0), places.First)
	default:
		w.emitRow(sign*places.Copies, places.First)
	}
	return nil
}

// emitEachNumber is emit for the row in hand, where each of its copies has a number of its own.
func (w *walk) emitEachNumber(sign int64, places, except ranking.Places) error {
	for number := places.First; number < places.First+places.Copies; number++ {
		if except.First <= number && number < except.First+except.Copies {
			continue
		}
		w.emitRow(sign, number)
		if w.spec.hasFewRows() {
			continue
		}
		if err := w.Out.Pause(); err != nil {
			return err
		}
	}
	return nil
}

// emitRow emits the row in hand.
func (t *topN) emitRow(weight, number int64) {
	row := t.row[:len(t.row)-1]
	if t.spec.Numbered {
		row = append(row, value.Int(number))
	}
	t.Out.Add(t.eventTime(), weight, row)
}
