package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ChangeKind says how far an edit reaches. A later kind is graver.
type ChangeKind int

// The kinds of edit.
const (
	Unchanged       ChangeKind = iota // layout, addresses or tuning: resume
	ChangedAround                     // names, topics, or less to compute: resume, with the state rearranged
	ChangedAfter                      // after GROUP BY: resume, and publish again
	ChangedBefore                     // before it: resume only if the user accepts
	ChangedIdentity                   // the state doesn't fit: rebuild
)

// Change is the difference between a job's definition and its stored one.
type Change struct {
	Kind       ChangeKind // the gravest
	Republish  bool       // After differs
	Difference string     // lines that are gone, after "- ", and new, after "+ "

	// Job.Compare also fills in these.
	Inserts     []*InsertChange   // one for each of the job's INSERTs
	Stored      []*StoredInsert   // the INSERTs of the stored job
	SourceNames map[string]string // the present name of each stored source that is still read
}

// InsertChange is how one INSERT differs from the stored one that it continues.
type InsertChange struct {
	Insert    *Insert
	Was       *StoredInsert // nil if it continues none
	Kind      ChangeKind
	Republish bool
	Narrowed  bool // it has lost some aggregates
	Rekeyed   bool // its table has another key
	Moved     bool // it writes another table
	// Counted, if it isn't nil, is a stored INSERT into the same sink that took just the same
	// records into its stages, whatever it computed of them.
	Counted *StoredInsert
}

// StoredInsert is an INSERT as a stored definition describes it.
type StoredInsert struct {
	Name   string
	Target string // as in "table public.totals" or "upsert topic totals", without the key
}

// FormatVersion is the version of all that a job stores: the wording of its definition, and
// the layout of its stages' state. Version 1 stored no number, and differs only in the layout.
const FormatVersion = 2

// versionWithRows is the first version that stores the rows of a table of changes.
const versionWithRows = 2

// ErrNewerFormat means that a later pgweir has run the job.
var ErrNewerFormat = errors.New("the job was stored by a newer pgweir; upgrade this one")

// Compare tells what an edit has changed since a definition was stored. It compares the two
// in the wording of the stored one's version, so an upgrade alone changes nothing.
func (j *Job) Compare(stored Definition) (Change, error) {
	if stored.Version > FormatVersion {
		return Change{}, fmt.Errorf("%w (its format is version %d, and this program knows %d)", ErrNewerFormat, stored.Version, FormatVersion)
	}
	if !stored.HasRows() {
		stored.Keys = j.Definition.Keys
	}
	change := j.Definition.Compare(stored)
	j.matchInserts(&change, parseDefinition(stored))
	return change, nil
}

// HasRows reports whether the job's format stores the rows that its stages are given.
func (d Definition) HasRows() bool { return d.Version >= versionWithRows }

// Sum sets the kind of the whole change from those of its INSERTs.
func (c *Change) Sum() {
	if c.Kind == Unchanged {
		return
	}
	c.Kind = ChangedAround
	c.Republish = false
	for _, insert := range c.Inserts {
		c.Kind = max(c.Kind, insert.Kind)
		c.Republish = c.Republish || insert.Republish
	}
}

// Compare tells how the lines of two definitions in the same wording differ.
func (d Definition) Compare(stored Definition) Change {
	var change Change
	var lines []string
	for _, part := range []struct {
		kind     ChangeKind
		old, new []string
	}{
		{ChangedIdentity, stored.Identity, d.Identity},
		{ChangedIdentity, stored.Keys, d.Keys},
		{ChangedBefore, stored.Before, d.Before},
		{ChangedAfter, stored.After, d.After},
	} {
		differing := slices.Concat(prefixed("- ", without(part.old, part.new)), prefixed("+ ", without(part.new, part.old)))
		if len(differing) > 0 {
			change.Kind = max(change.Kind, part.kind)
			change.Republish = part.kind == ChangedAfter
			lines = append(lines, without(differing, lines)...)
		}
	}
	change.Difference = strings.Join(lines, "\n")
	return change
}

// without returns the lines that others doesn't have.
func without[Line comparable](lines, others []Line) []Line {
	known := map[Line]bool{}
	for _, line := range others {
		known[line] = true
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line Line) bool { return known[line] })
}

// include adds a part's lines. If it is pinned, its Before lines go to Identity too.
func (d *Definition) include(part Definition, pinned bool) {
	d.Identity = append(d.Identity, part.Identity...)
	d.Before = append(d.Before, part.Before...)
	d.After = append(d.After, part.After...)
	if pinned {
		d.Identity = append(d.Identity, part.Before...)
	}
}

// storableText keeps a line within what a JSON column of Postgres gives back unchanged.
func storableText(line string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(line, "\uFFFD"), "\x00", `\0`)
}

func (d Definition) sorted() Definition {
	for _, lines := range []*[]string{&d.Identity, &d.Before, &d.After} {
		*lines = each(*lines, storableText)
		slices.Sort(*lines)
		*lines = slices.Compact(*lines)
	}
	return d
}
