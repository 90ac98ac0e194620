package flow

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"pgweir/internal/budget"
	"pgweir/internal/groups"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
)

// Matches is the rows of a lookup table that have one key.
type Matches struct {
	Rows  [][]value.Value
	Bytes int   // about what the rows take
	Err   error // one of them has a value that the job's types can't hold
}

// Fetch reads the matches of many keys, none of them NULL, in one query. It gives up with
// ErrTooLarge once they take more than limit bytes.
type Fetch func(ctx context.Context, keys [][]value.Value, limit int) ([]Matches, error)

// Tables holds the table of each of a job's lookup joins, and each of its users' functions.
type Tables map[plan.Remote]*Table

// Table is a lookup table behind a cache, which also remembers keys that have no
// match. A read serves the records that had arrived when it began, and later ones only
// if the job asks for that with a time to live. It is safe for concurrent use.
type Table struct {
	fetch  Fetch
	lookup *plan.Lookup
	codec  groups.Codec

	// queryKeys is the most keys to ask for at once. It follows the size of their matches.
	queryKeys atomic.Int32

	mutex      sync.Mutex
	cache      *simplelru.LRU[string, *cached]
	cacheBytes int
	cacheLimit int
}

type cached struct {
	matches Matches
	readAt  time.Time // just before the query
}

// noMatches is what a key with a NULL finds.
var noMatches = &cached{}

// NewTable returns a lookup's table with an empty cache, which may grow to cacheLimit bytes.
func NewTable(lookup *plan.Lookup, fetch Fetch, cacheLimit int) (*Table, error) {
	t := &Table{fetch: fetch, lookup: lookup, cacheLimit: cacheLimit}
	t.queryKeys.Store(math.MaxInt16)
	for _, key := range lookup.Keys {
		t.codec = append(t.codec, groups.NewCodec(lookup.Columns[key:key+1])...)
	}
	var err error
	t.cache, err = simplelru.NewLRU(max(lookup.CacheRows, 1), func(key string, entry *cached) {
		t.cacheBytes -= entry.bytes(key)
	})
	return t, err
}

func (c *cached) bytes(key string) int {
	const entryBytes = 200 // the entry itself, and its places in the cache's map and list
	return entryBytes + len(key) + c.matches.Bytes
}

// serves reports whether a cached read will do for records that had arrived at some time.
func (t *Table) serves(entry *cached, arrived, now time.Time) bool {
	if entry.readAt.After(arrived) {
		return true
	}
	return now.Sub(entry.readAt) < t.lookup.CacheTTL && (len(entry.matches.Rows) > 0 || t.lookup.CacheMisses)
}

// query is the keys that the cache lacks, each with the entry that its matches will fill.
type query struct {
	keys    [][]value.Value
	entries []*cached
	byKey   map[string]*cached
}

// find appends to found the matches of the keys from the first on: of one at least, and
// of as many more as one query can read.
func (t *Table) find(ctx context.Context, keys *Rows, first int, runner *Runner, found []*cached) ([]*cached, error) {
	for {
		found, missing := t.findInCache(keys, first, runner.input.Arrived, found)
		if len(missing.keys) == 0 {
			return found, nil
		}
		err := t.read(ctx, missing, runner)
		if !errors.Is(err, ErrTooLarge) {
			return found, err
		}
		t.queryKeys.Store(int32(max(len(missing.keys)/4, 1)))
	}
}

func (t *Table) findInCache(keys *Rows, first int, arrived time.Time, found []*cached) ([]*cached, query) {
	var (
		missing query
		encoded []byte
	)
	now := time.Now()
	most := int(t.queryKeys.Load())
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for i := first; i < len(keys.From); i++ {
		key := keys.Row(i)
		if slices.ContainsFunc(key, value.Value.IsNull) {
			found = append(found, noMatches)
			continue
		}
		encoded = t.codec.Append(encoded[:0], key)
		entry, isCached := t.cache.Get(value.Bytes(encoded).Text())
		if !isCached || !t.serves(entry, arrived, now) {
			entry = missing.byKey[string(encoded)]
		}
		if entry == nil && len(missing.keys) == most {
			break
		}
		if entry == nil {
			entry = &cached{readAt: now}
			missing.add(string(encoded), key, entry)
		}
		found = append(found, entry)
	}
	return found, missing
}

func (q *query) add(encoded string, key []value.Value, entry *cached) {
	if q.byKey == nil {
		q.byKey = map[string]*cached{}
	}
	q.byKey[encoded] = entry
	q.keys = append(q.keys, key)
	q.entries = append(q.entries, entry)
}

// read fills a query's entries, and caches them. ErrTooLarge asks for a query of fewer keys.
func (t *Table) read(ctx context.Context, q query, runner *Runner) error {
	limit := budget.Chunk
	if len(q.keys) == 1 {
		limit = budget.Record
	}
	var fetched []Matches
	err := runner.AroundLookup(func() (err error) {
		fetched, err = t.fetch(ctx, q.keys, limit)
		return err
	})
	if errors.Is(err, ErrTooLarge) && len(q.keys) == 1 {
		fetched = []Matches{{Err: fmt.Errorf("the rows of lookup table %s that match one key take more than %d MB",
			t.lookup.Table.Name, budget.Record/budget.Megabyte)}}
	} else if err != nil {
		return err
	}
	bytes := 0
	for i, entry := range q.entries {
		entry.matches = fetched[i]
		bytes += entry.matches.Bytes
	}
	if bytes < budget.Chunk/4 && len(q.keys) == int(t.queryKeys.Load()) {
		t.queryKeys.Store(int32(2 * len(q.keys)))
	}
	t.remember(q.byKey)
	return nil
}

// remember caches entries, and drops the oldest to make room. The newest stays whatever its size.
func (t *Table) remember(entries map[string]*cached) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for key, entry := range entries {
		t.cache.Remove(key)
		t.cache.Add(key, entry)
		t.cacheBytes += entry.bytes(key)
	}
	for t.cacheBytes > t.cacheLimit && t.cache.Len() > 1 {
		t.cache.RemoveOldest()
	}
}
