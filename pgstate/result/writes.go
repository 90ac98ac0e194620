package result

import (
	"pgweir/internal/ingest"
	"pgweir/internal/pgwire"
	"pgweir/internal/sql/value"
)

// UnitsEnd returns the first place from n on that isn't inside a unit.
func UnitsEnd(writes []ingest.Write, n int) int {
	for n < len(writes) && writes[n].Unit == writes[n-1].Unit {
		n++
	}
	return n
}

// TuplesOf returns each write's tuple.
func TuplesOf(writes []ingest.Write) []pgwire.Tuple {
	tuples := make([]pgwire.Tuple, len(writes))
	for i, write := range writes {
		tuples[i] = write.Tuple
	}
	return tuples
}

// Where returns a copy of the items that meet a condition.
func Where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Accepted returns the writes whose units were not refused.
func Accepted(writes []ingest.Write, refused Faults) []ingest.Write {
	if len(refused) == 0 {
		return writes
	}
	return Where(writes, func(w ingest.Write) bool { return !refused.Has(w.Unit) })
}

// Spellings returns each write's key as the job spells it.
func Spellings(writes []ingest.Write, key []int) []string {
	var store pgwire.Store
	var picked pgwire.Tuple
	keys := make([]string, len(writes))
	for i, write := range writes {
		picked = write.Tuple.Pick(picked[:0], key)
		keys[i] = value.Bytes(store.Keep(picked)).Text()
	}
	return keys
}
