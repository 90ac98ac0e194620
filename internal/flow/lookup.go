package flow

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"pgweir/internal/groups"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
)

// Matches is the rows of a lookup table that have one key.
type Matches struct {
	Rows [][]value.Value
	Err  error // one of them has a value that the job's types can't hold
}

// Fetch reads the matches of many keys, none of them NULL, in one query.
type Fetch func(ctx context.Context, keys [][]value.Value) ([]Matches, error)

// Tables holds the table of each of a job's lookup joins.
type Tables map[*plan.Lookup]*Table

// Table is a lookup table behind a cache, which also remembers keys that have no
// match. A read serves the records that had arrived when it began, and later ones only
// if the job asks for that with a time to live. It is safe for concurrent use.
type Table struct {
	fetch  Fetch
	lookup *plan.Lookup
	codec  groups.Codec

	mutex sync.Mutex
	cache *simplelru.LRU[string, *cached]
}

type cached struct {
	matches Matches
	readAt  time.Time // just before the query
}

// NewTable returns a lookup's table with an empty cache.
func NewTable(lookup *plan.Lookup, fetch Fetch) (*Table, error) {
	cache, err := simplelru.NewLRU[string, *cached](max(lookup.CacheRows, 1), nil)
	table := &Table{fetch: fetch, lookup: lookup, cache: cache}
	for _, key := range lookup.Keys {
		table.codec = append(table.codec, lookup.Columns[key].Type.Kind)
	}
	return table, err
}

// serves reports whether a cached read will do for records that had arrived at some time.
func (t *Table) serves(entry *cached, arrived, now time.Time) bool {
	if entry.readAt.After(arrived) {
		return true
	}
	return now.Sub(entry.readAt) < t.lookup.CacheTTL && (len(entry.matches.Rows) > 0 || t.lookup.CacheMisses)
}

// find appends the matches of each row of keys to found.
func (t *Table) find(ctx context.Context, keys *Rows, arrived time.Time, found []*cached) ([]*cached, error) {
	var (
		key     []byte
		missing map[string]*cached
		probes  [][]value.Value
		pending []*cached
	)
	now := time.Now()
	t.mutex.Lock()
	for i := range keys.From {
		probe := keys.Row(i)
		if slices.ContainsFunc(probe, value.Value.IsNull) {
			found = append(found, &cached{})
			continue
		}
		key = t.codec.Append(key[:0], probe)
		entry, ok := t.cache.Get(value.Bytes(key).Text())
		if !ok || !t.serves(entry, arrived, now) {
			if entry = missing[string(key)]; entry == nil {
				if missing == nil {
					missing = map[string]*cached{}
				}
				entry = &cached{readAt: now}
				missing[string(key)] = entry
				probes, pending = append(probes, probe), append(pending, entry)
			}
		}
		found = append(found, entry)
	}
	t.mutex.Unlock()
	if len(probes) == 0 {
		return found, nil
	}

	fetched, err := t.fetch(ctx, probes)
	if err != nil {
		return nil, err
	}
	for i, entry := range pending {
		entry.matches = fetched[i]
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for key, entry := range missing {
		t.cache.Add(key, entry)
	}
	return found, nil
}

func join(s *plan.Lookup, env *expr.Env, table *Table, arrived *time.Time) step {
	probes, unmatched := compile(s.Probes), make([]value.Value, len(s.Columns))
	condition := expr.Compile(expr.Literal(value.Bool(true), value.BooleanType))
	if s.Condition != nil {
		condition = expr.Compile(s.Condition)
	}
	var (
		keys  Rows // From is the row's number in the input
		found []*cached
	)
	return func(ctx context.Context, in, out *Rows, fail Fail) (err error) {
		keys.Reset(len(probes))
		for i, from := range in.From {
			if keys.Values, err = probes.append(keys.Values, env, in.Row(i)); err != nil {
				fail(from, err)
				continue
			}
			keys.From = append(keys.From, int32(i))
		}
		if found, err = table.find(ctx, &keys, *arrived, found[:0]); err != nil {
			return err
		}
		out.Reset(in.Width + len(s.Columns))
		for k, i := range keys.From {
			row, from, before := in.Row(int(i)), in.From[i], len(out.From)
			if err := found[k].matches.Err; err != nil {
				fail(from, err)
				continue
			}
			failed := false
			for _, match := range found[k].matches.Rows {
				out.Add(from, row, match)
				keep, err := condition(env, out.Row(len(out.From)-1))
				if err != nil {
					fail(from, err)
					failed = true
				}
				if err != nil || !keep.Bool() {
					out.drop()
				}
			}
			if s.Left && !failed && len(out.From) == before {
				out.Add(from, row, unmatched)
			}
		}
		return nil
	}
}
