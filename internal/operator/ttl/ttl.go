// Package ttl gives the keys of an operator without windows a time to live.
//
// A key's state goes whole, once no change has touched the key for that long. So a row meets
// either all of the earlier rows with its key or none of them.
package ttl

import (
	"slices"
	"time"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/sql/value"
)

// Keys records when each of an operator's keys expires. A key is known by its hash.
type Keys struct {
	// Table must be among the operator's tables.
	Table *operator.Table
	// Now is the clock.
	Now func() time.Time

	env      *operator.Env
	lifetime time.Duration
}

// The table's columns.
const (
	hashAt = iota
	touchedAt
)

// The table's indexes.
const (
	byHash = iota
	byTime
)

// New returns the record of the keys that live for some time, in a table with a name.
func New(env *operator.Env, name string, lifetime time.Duration) *Keys {
	touched := operator.Column{
		Name: "pgweir_touched_by", Type: value.InstantType(6),
		Comment: "No change has touched the key after this time, which may be a little ahead of the clock.",
	}
	return &Keys{env: env, lifetime: lifetime, Now: time.Now, Table: &operator.Table{
		Name: name, Comment: "When each key was last changed, from which its time to live counts",
		Columns: []operator.Column{operator.HashColumn, touched},
		Indexes: [][]int{byHash: {hashAt}, byTime: {touchedAt}},
	}}
}

// Touch starts the lifetime of some different keys anew. It records a time that is an eighth of
// the lifetime ahead, so that a busy key is seldom written.
func (k *Keys) Touch(hashes []int64) error {
	now := k.Now()
	recorded := value.Int(now.Add(k.lifetime / 8).UnixMicro())
	writer := k.env.Store.NewWriter(k.Table)
	for some := range slices.Chunk(hashes, budget.ChunkRows) {
		scan := &operator.Scan{Table: k.Table, Index: byHash, Equal: 1}
		for _, hash := range some {
			scan.Add(value.Int(hash))
		}
		current := make([]bool, len(some))
		err := k.env.Store.Scan(scan, func(row *operator.Row) {
			current[row.Range] = row.Values[touchedAt].Int() >= now.UnixMicro()
			if !current[row.Range] {
				writer.Delete(row.ID)
			}
		}, nil)
		if err != nil {
			return err
		}
		for i, hash := range some {
			if !current[i] {
				writer.Insert([]value.Value{value.Int(hash), recorded})
			}
		}
		if err := writer.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// Expire is operator.Operator.Expire. It calls drop, which must delete all the state of some keys.
func (k *Keys) Expire(horizon operator.Horizon, drop func(hashes []int64) error) (operator.Expiry, error) {
	scan := &operator.Scan{Table: k.Table, Index: byTime, Between: true, Limit: horizon.Limit}
	scan.Add(value.Int(0), value.Int(k.Now().Add(-k.lifetime).UnixMicro()))
	writer := k.env.Store.NewWriter(k.Table)
	var hashes []int64
	err := k.env.Store.Scan(scan, func(row *operator.Row) {
		hashes = append(hashes, row.Values[hashAt].Int())
		writer.Delete(row.ID)
	}, nil)
	if err != nil || len(hashes) == 0 {
		return operator.Expiry{}, err
	}
	if err := writer.Flush(); err != nil {
		return operator.Expiry{}, err
	}
	return operator.Expiry{More: len(hashes) == horizon.Limit}, drop(hashes)
}
