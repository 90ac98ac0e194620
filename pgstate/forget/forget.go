// Package forget erases one key from all that a job has stored: state, ledgers, result rows and
// set-aside records. It takes nothing back, so totals that the key has counted in stay as they are.
// It keeps a digest of the key, by which a rebuild erases it from what it reads again.
package forget

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"

	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/schema"
)

// Key is a value of a column. Only a salted digest of the value's text is known, so that neither
// the database nor its log gets the value itself.
type Key struct {
	Columns      []string // names that the column has
	Salt, Digest []byte
}

// NewKey returns the key for a value, spelt as psql prints it.
func NewKey(column, text string) Key {
	key := Key{Columns: []string{column}, Salt: []byte(rand.Text())}
	key.Digest = key.digestOf([]byte(text))
	return key
}

func (k Key) digestOf(text []byte) []byte {
	sum := sha256.Sum256(slices.Concat(k.Salt, text))
	return sum[:]
}

func (k Key) is(text []byte) bool { return bytes.Equal(k.digestOf(text), k.Digest) }

func (k Key) hasName(name string) bool {
	return slices.ContainsFunc(k.Columns, func(column string) bool { return plan.Fold(column) == plan.Fold(name) })
}

// Report says what has been erased, and what could not be.
type Report struct {
	Erased    []Erasure
	Unreached []string
}

// Erasure is the rows that have gone from one place.
type Erasure struct {
	Place string
	Rows  int64
}

// eraser is one pass over one job.
type eraser struct {
	Report
	tx     *db.Tx
	job    *plan.Job
	prefix string
	key    Key
	trail  *trail
}

func (e *eraser) count(place string, rows int64) {
	if rows > 0 {
		e.Erased = append(e.Erased, Erasure{place, rows})
	}
}

func (e *eraser) miss(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(e.Unreached, sentence) {
		e.Unreached = append(e.Unreached, sentence)
	}
}

// Run erases a key from the stored job that a plan is of, and records that. The transaction must
// hold the job's lock.
func Run(tx *db.Tx, job *plan.Job, key Key) (*Report, error) {
	key.Columns = withSourceNames(job, key)
	if follow(job, key).isEmpty() {
		return nil, db.Stopf("job %q has no column named %s in its sources, its state or its results", job.Name, key.Columns[0])
	}
	report, err := Erase(tx, job, key)
	if err != nil {
		return nil, err
	}
	history, err := edit.ReadHistory(tx, job.Name)
	if err != nil {
		return nil, err
	}
	offsets := []Offset{}
	for _, read := range history {
		offsets = append(offsets, Offset{Source: read.Source, Partition: read.Partition, TopicID: read.TopicID, Next: read.Next})
	}
	if _, err := tx.Exec(recordKeySQL, job.Name, key.Columns, key.Salt, key.Digest, offsets); err != nil {
		return nil, err
	}
	var sentence string
	err = tx.Query(otherPlacesSQL, []any{job.Name}, []any{&sentence}, func() { report.Unreached = append(report.Unreached, sentence) })
	return report, err
}

// Erase is Run without the record.
func Erase(tx *db.Tx, job *plan.Job, key Key) (*Report, error) {
	stored, err := schema.FindJob(tx, job.Name)
	if err != nil {
		return nil, err
	}
	if err := tx.AllowLongWork(); err != nil {
		return nil, err
	}
	e := &eraser{tx: tx, job: job, prefix: stored.Prefix, key: key, trail: follow(job, key)}
	for _, erase := range []func() error{e.eraseState, e.eraseResults, e.eraseLetters} {
		if err := erase(); err != nil {
			return nil, err
		}
	}
	return &e.Report, nil
}

// Forgotten is a row of pgweir.forgotten_keys.
type Forgotten struct {
	ID int64
	Key
	Offsets []Offset
}

// Offset is how far a job had read a partition when a key was erased.
type Offset struct {
	Source string
	source.Partition
	TopicID string
	Next    int64
}

// Pending lists the keys that a job has forgotten, and its rebuild has yet to erase.
func Pending(tx *db.Tx, job string) (keys []Forgotten, err error) {
	var row Forgotten
	err = tx.Query(pendingKeysSQL, []any{job}, []any{&row.ID, &row.Columns, &row.Salt, &row.Digest, &row.Offsets}, func() {
		keys = append(keys, row)
		row = Forgotten{}
	})
	return keys, err
}

// EraseAgain erases a forgotten key from a shadow job. The transaction must hold that job's lock.
func (f Forgotten) EraseAgain(tx *db.Tx, shadow *plan.Job) error {
	if _, err := Erase(tx, shadow, f.Key); err != nil {
		return err
	}
	_, err := tx.Exec(erasedAgainSQL, shadow.Name, f.ID)
	return err
}
