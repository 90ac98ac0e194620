package table

import (
	"slices"

	"pgweir/internal/sql/value"
)

// Erase implements operator.Eraser. A source row goes whole, with its key, if a row that it gave matches.
func (t *table) Erase(matches func(row []value.Value) bool) (erased int64, err error) {
	var arena value.Arena
	var row []value.Value
	gaveMatch := func(v version) bool {
		for rest := v.rows; len(rest) > 0; {
			arena.Reset()
			row, rest = t.codec.decode(row[:0], rest, &arena)
			if matches(row) {
				return true
			}
		}
		return false
	}
	erase := func(e *entry) (changed bool) {
		before := len(e.versions)
		e.versions = slices.DeleteFunc(e.versions, gaveMatch)
		erased += int64(before - len(e.versions))
		return len(e.versions) < before
	}
	emitNothing := func() error { return nil }
	if err := t.rows.updateAll(erase, emitNothing); err != nil {
		return 0, err
	}
	t.count()
	if t.claims != nil {
		err = t.claims.pages.updateAll(erase, emitNothing)
	}
	return erased, err
}
