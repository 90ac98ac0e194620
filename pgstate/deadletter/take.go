package deadletter

import (
	"cmp"
	"slices"

	"pgweir/internal/ingest"
	"pgweir/pgstate/db"
)

// Replayed holds the letters that a batch was made from. Each has a Place of its
// own, by which the batch's records lead back to it.
type Replayed map[*ingest.Place]*Stored

// Take deletes the rows of the dead letters that a batch has replayed, and reads what other
// commits may have changed in them. It reports whether all the letters were there: if one is
// gone, another replay has counted it or a purge has deleted it. The rows' letters that the
// batch has not tried are added to replayed, for Writer to store again.
func Take(tx *db.Tx, job string, ids []int64, replayed Replayed) (all bool, err error) {
	if len(ids) == 0 {
		return true, nil
	}
	byID := map[int64][]*Stored{}
	for _, letter := range replayed {
		byID[letter.ID] = append(byID[letter.ID], letter)
	}
	var (
		id             int64
		insert, reason string
		state          letterState
		found          int
		untriedKeys    []letterKey
	)
	err = tx.Query(takeLettersSQL, []any{job, ids}, []any{
		&id, &insert, &reason, &state.waits, &state.setAsideAt, &state.retryAt, &state.Transaction, &state.RowKey, &state.Superseded,
	}, func() {
		tried := byID[id]
		if i := slices.IndexFunc(tried, func(letter *Stored) bool { return letter.Insert == insert }); i >= 0 {
			tried[i].letterState = state
			found++
			return
		}
		letter := &Stored{ID: id, Letter: ingest.Letter{Placed: tried[0].Placed, Insert: insert, Reason: reason}, letterState: state}
		letter.Place = new(*letter.Place)
		letter.untried = true
		replayed[letter.Place] = letter
		if state.RowKey != nil {
			untriedKeys = append(untriedKeys, letterKey{id: id, insert: insert, hash: *state.RowKey, superseded: state.Superseded})
		}
	})
	if err != nil || found != len(ids) {
		return false, err
	}
	// These keys go back at once, since the rows that this commit writes may supersede them.
	return true, copyKeys(tx, job, untriedKeys)
}

// untried returns the letters that Take has added, in order.
func (r Replayed) untried() (letters []Letter) {
	for _, stored := range r {
		if stored.untried {
			letters = append(letters, Letter{Letter: stored.Letter, Waits: stored.waits})
		}
	}
	slices.SortFunc(letters, func(a, b Letter) int {
		return cmp.Or(cmp.Compare(r[a.Place].ID, r[b.Place].ID), cmp.Compare(a.Insert, b.Insert))
	})
	return letters
}
