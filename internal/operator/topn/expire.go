package topn

import (
	"encoding/binary"
	"slices"

	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Under a TTL a partition's sort keys begin with its key's hash, since lifetimes go by that.

func appendHash(dst []byte, hash int64) []byte {
	return binary.BigEndian.AppendUint32(dst, uint32(hash))
}

// touch starts the lifetime of some partitions anew. They are in the order of the index.
func (t *topN) touch(partitions []*partition) error {
	if t.lifetimes == nil {
		return nil
	}
	hashes := make([]int64, len(partitions))
	for i, p := range partitions {
		hashes[i] = groups.Hash(p.key)
	}
	return t.lifetimes.Touch(slices.Compact(hashes))
}

// Expire forgets the partitions that have outlived the TTL. Their rows stay in the result.
func (t *topN) Expire(horizon operator.Horizon) (operator.Expiry, error) {
	if t.lifetimes == nil {
		return operator.Expiry{}, nil
	}
	return t.lifetimes.Expire(horizon, t.dropPartitions)
}

// dropPartitions deletes the rows of the keys with some hashes. A row that is yet to be emitted
// gets a further lifetime instead.
func (t *topN) dropPartitions(hashes []int64) error {
	scan := &operator.Scan{Table: t.table.Table, Between: true, Unbounded: true}
	for _, hash := range hashes {
		first := appendHash(nil, hash)
		scan.Add(value.Bytes(first), value.Bytes(append(first, afterPartition)))
	}
	writer := &rowWriter{topN: t, queue: t.Store.NewWriter(t.table.Table)}
	var waiting []int64
	err := t.Store.Scan(scan, func(row *operator.Row) {
		if t.waits && operator.Millis(row.Values[timeAt]) >= t.Timeline.Published {
			waiting = append(waiting, hashes[row.Range])
		} else {
			writer.delete(row.ID)
		}
	}, writer.queue.Flush)
	if err != nil {
		return err
	}
	if err := writer.finish(); err != nil {
		return err
	}
	return t.lifetimes.Touch(slices.Compact(waiting))
}

// Feeding returns all times up to the last of the spans: any earlier row may take a key's first place.
func (t *topN) Feeding(spans []windows.Span) ([]windows.Span, error) {
	if !t.timed || len(spans) == 0 {
		return nil, nil
	}
	all := windows.Union(slices.Clone(spans))
	return []windows.Span{{Start: windows.MinTime, End: all[len(all)-1].End}}, nil
}
