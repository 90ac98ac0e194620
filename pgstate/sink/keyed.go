package sink

import (
	"maps"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/ingest"
	"pgweir/pgstate/result"
	"pgweir/pgstate/statement"
)

// removal is a row to delete from a table with a key.
type removal struct {
	ingest.Write
	onUndeletable func(result.Fault) error
}

// applyByKey writes only the last of each key's writes, unless the table refuses that.
func (s *Sink) applyByKey(commit *Commit, set writeSet) (result.Faults, error) {
	mayCopy := len(s.postponed) == 0
	removes := slices.ContainsFunc(set.writes, isRemove)
	if mayCopy && !removes {
		copied, err := s.table.TryCopy(commit.Tx, set.writes)
		if err != nil {
			return nil, err
		}
		if copied {
			return nil, s.announce(commit, nil, set.writes, set.corrects)
		}
	}
	keys := result.Spellings(set.writes, s.key)
	last := lastOfEachKey(keys)
	// Puts go in order, so spellings of one key matter only where a deletion may pass one.
	if s.hasLooseKey() && (len(s.postponed) > 0 || slices.ContainsFunc(statement.Pick(set.writes, last), isRemove)) {
		var err error
		keys, err = s.table.Identify(commit.Tx, set.writes)
		if err != nil {
			return nil, err
		}
		last = lastOfEachKey(keys)
	}
	puts := make([]ingest.Write, 0, len(last))
	for _, place := range last {
		if write := set.writes[place]; write.Remove {
			write.Tuple = slices.Clone(write.Tuple)
			s.postponed[keys[place]] = removal{write, set.onUndeletable(write.Unit)}
		} else {
			delete(s.postponed, keys[place])
			puts = append(puts, write)
		}
	}
	if !s.isParent {
		if err := s.FinishRemovals(commit); err != nil {
			return nil, err
		}
	}
	upserts := puts
	if mayCopy && removes && !s.hasLooseKey() {
		var err error
		upserts, err = s.copyNewKeys(commit, set.writes, keys, last)
		if err != nil {
			return nil, err
		}
	}
	refused, err := s.table.Insert(commit.Tx, upserts)
	if err == nil && len(refused) > 0 {
		err = s.settleRefusals(commit, set.writes, puts, refused)
	}
	if err != nil {
		return nil, err
	}
	return refused, s.announceAccepted(commit, puts, refused, set.corrects)
}

// copyNewKeys tries COPY on the puts of the keys that no write removes. Where rows are taken back
// before they are replaced, those keys are new. It returns the last puts that are left to do.
func (s *Sink) copyNewKeys(commit *Commit, writes []ingest.Write, keys []string, last []int) ([]ingest.Write, error) {
	removed := map[string]bool{}
	for place, write := range writes {
		if write.Remove {
			removed[keys[place]] = true
		}
	}
	added := make([]ingest.Write, 0, len(last))
	var replacing []ingest.Write
	for _, place := range last {
		switch write := writes[place]; {
		case write.Remove:
		case removed[keys[place]]:
			replacing = append(replacing, write)
		default:
			added = append(added, write)
		}
	}
	copied, err := s.table.TryCopy(commit.Tx, added)
	if copied || err != nil {
		return replacing, err
	}
	return result.Where(statement.Pick(writes, last), isPut), nil
}

// FinishRemovals deletes the postponed rows, and reports those that must stay.
func (s *Sink) FinishRemovals(commit *Commit) error {
	refused, err := s.tryRemovals(commit)
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(s.postponed)) {
		if err := s.postponed[key].onUndeletable(refused[key]); err != nil {
			return err
		}
	}
	clear(s.postponed)
	return nil
}

// tryRemovals deletes the postponed rows that can go now. It returns the faults of the
// others, by key.
func (s *Sink) tryRemovals(commit *Commit) (map[string]result.Fault, error) {
	stay := map[string]result.Fault{}
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(s.postponed)), 2*budget.ChunkRows) {
		removes := make([]ingest.Write, len(keys))
		for i, key := range keys {
			removes[i] = ingest.Write{Tuple: s.postponed[key].Tuple, Unit: int32(i)}
		}
		refused, err := s.deleteByKey(commit, removes)
		if err != nil {
			return nil, err
		}
		for i, key := range keys {
			// A key that its columns can't hold is not in the table.
			if found, isRefused := refused[int32(i)]; isRefused && found.Kind != result.FaultValue {
				stay[key] = found
			} else {
				delete(s.postponed, key)
			}
		}
	}
	return stay, nil
}

func (s *Sink) deleteByKey(commit *Commit, removes []ingest.Write) (result.Faults, error) {
	deleted, refused, err := s.table.DeleteByKey(commit.Tx, removes, commit.Tailed)
	if err != nil {
		return nil, err
	}
	return refused, s.announce(commit, deleted, nil, nil)
}

// settleRefusals deals with the keys whose last put was refused, and brings refused up
// to date. Rows that were only in each other's way are written after all. Each other
// key is left as its earlier writes would have left it.
func (s *Sink) settleRefusals(commit *Commit, writes, lastPuts []ingest.Write, refused result.Faults) error {
	conflicting := func() []ingest.Write {
		return result.Where(lastPuts, func(put ingest.Write) bool { return refused[put.Unit].Kind == result.FaultConflict })
	}
	if len(s.postponed) > 0 && len(conflicting()) > 0 {
		if _, err := s.tryRemovals(commit); err != nil {
			return err
		}
		if err := s.putAgain(commit, conflicting(), refused); err != nil {
			return err
		}
	}
	moved, err := s.table.MoveTogether(commit.Tx, conflicting())
	if err == nil && moved {
		err = s.putAgain(commit, conflicting(), refused)
	}
	if err != nil || len(refused) == 0 || len(writes) == len(lastPuts) {
		return err
	}
	stale, err := s.putEarlier(commit, writes, refused)
	// Deleting a row for want of its successor must not take other tables' rows along.
	if err != nil || len(stale) == 0 || s.table.Cascades {
		return err
	}
	// A stale row that can't be deleted needs no report: its successor has one.
	if _, err := s.deleteByKey(commit, stale); err != nil {
		return err
	}
	return s.putAgain(commit, conflicting(), refused)
}

// putAgain tries puts once more, and brings refused up to date.
func (s *Sink) putAgain(commit *Commit, puts []ingest.Write, refused result.Faults) error {
	again, err := s.table.Insert(commit.Tx, puts)
	for _, put := range puts {
		delete(refused, put.Unit)
	}
	maps.Copy(refused, again)
	return err
}

// putEarlier goes through all the puts of the keys whose last was refused, in order. It
// returns the removals of those keys that no accepted put follows.
func (s *Sink) putEarlier(commit *Commit, writes []ingest.Write, refused result.Faults) (stale []ingest.Write, err error) {
	keys, err := s.table.Identify(commit.Tx, writes)
	if err != nil {
		return nil, err
	}
	unsettled := map[string]bool{}
	for _, place := range lastOfEachKey(keys) {
		if refused.Has(writes[place].Unit) {
			unsettled[keys[place]] = true
		}
	}
	var history []int
	for place, key := range keys {
		if unsettled[key] {
			history = append(history, place)
		}
	}
	if puts := result.Where(statement.Pick(writes, history), isPut); len(puts) > len(unsettled) {
		if err := s.putAgain(commit, puts, refused); err != nil {
			return nil, err
		}
	}
	for _, place := range slices.Backward(history) {
		if write := writes[place]; unsettled[keys[place]] && !refused.Has(write.Unit) {
			delete(unsettled, keys[place])
			if write.Remove {
				stale = append(stale, write)
			}
		}
	}
	return stale, nil
}
