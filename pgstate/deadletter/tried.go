package deadletter

// CountTried counts, for each INSERT, the letters that a batch with some ids has tried again.
func (r Replayed) CountTried(ids []int64) map[string]int64 {
	if len(ids) == 0 {
		return nil
	}
	inBatch := map[int64]bool{}
	for _, id := range ids {
		inBatch[id] = true
	}
	counts := map[string]int64{}
	for _, letter := range r {
		if inBatch[letter.ID] && !letter.untried {
			counts[letter.Insert]++
		}
	}
	return counts
}
