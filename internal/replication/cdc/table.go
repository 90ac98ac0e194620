package cdc

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
	"pgweir/internal/sql/value"
)

//go:embed table.sql
var describeTable string

// table is the source table as the catalog has it now.
type table struct {
	oid         uint32
	name        string // quoted, with its schema
	partitioned bool
	inherited   bool // by tables that are not its partitions
	// From Postgres 18, a published table can't be updated if its replica identity has a generated
	// column that the publication leaves out. It can take in the stored ones, but no virtual one.
	strict bool
	unsent []string // such columns

	published  bool     // the job's publication sends all of its changes
	partial    []string // it or its partitions, where the replica identity is not FULL
	unnamed    []string // those of them that have no replica identity at all
	unlogged   []string // its partitions whose changes are not in the log
	partitions partitions
	key        []string // the replica identity's columns, or under FULL the primary key's
	columns    []column // those that the job file declares, and the key's
	logEnd     replication.LSN
}

// column is one of a table's. Its exported fields are the catalog's.
type column struct {
	Name      string
	Number    int
	Type      string // as SQL spells it, but text for every varchar
	TypeID    uint32
	Modifier  int32
	Output    string // the function that spells it, or an array's elements
	Array     bool
	Generated bool

	declared value.Type
	read     bool // the job uses it
	inKey    bool
	label    []byte // its name as a JSON key
	encode   jsonEncoder
	// encodeKey doesn't depend on the declared type, so that an edit of the job leaves the keys alone.
	encodeKey jsonEncoder
}

// describe reads the catalog. Before all else it takes back a publication that has
// begun to do harm.
func (r *Reader) describe(ctx context.Context, conn *pgx.Conn) (*table, error) {
	var all []column
	t := &table{}
	err := replication.Scan(ctx, conn, describeTable, []any{r.needs.Schema, r.needs.Table, r.publicationName()},
		&t.oid, &t.name, &t.partitioned, &t.inherited, &t.strict, &t.published,
		&t.partial, &t.unnamed, &t.unsent, &t.unlogged, &t.partitions, &t.key, &all, &t.logEnd)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, replication.Stop("database %q has no such table, or it is a view or unlogged; check 'schema-name' and 'table-name', "+
			"in which letter case counts", conn.Config().Database)
	}
	if err != nil {
		return nil, err
	}
	if harm := t.harm(); r.slot.Ready && t.published && harm != "" {
		if r.slot.NamedPublication != "" {
			return nil, r.broken("%s, so every UPDATE and DELETE fails while the publication %s has the table", harm, r.slot.NamedPublication)
		}
		if err := replication.DropPublication(ctx, conn, r.slot.Name); err != nil {
			return nil, err
		}
		return nil, r.broken("%s, so the job has dropped its publication, which would make every UPDATE and DELETE fail", harm)
	}
	if t.inherited {
		return nil, replication.Stop("other tables inherit from it, and their rows would be missed; only declarative partitions can be followed")
	}
	if len(t.unlogged) > 0 {
		return nil, replication.Stop("its partition %s is unlogged or foreign, so its changes can't be followed", t.unlogged[0])
	}
	for _, field := range r.needs.declared {
		if i := find(all, field.Name); i >= 0 && all[i].declared.Kind == value.KindNull {
			all[i].declared = field.Type
		}
	}
	for _, name := range r.needs.read {
		i := find(all, name)
		if i < 0 {
			return nil, replication.Stop("it has no column %q, which the job reads", name)
		}
		all[i].read = true
	}
	for _, c := range all {
		c.inKey = slices.Contains(t.key, c.Name)
		c.label = append(appendString(nil, []byte(c.Name)), ':')
		c.encode = newJSONEncoder(&c, c.declared)
		c.encodeKey = newJSONEncoder(&c, value.Type{})
		switch {
		case c.read && c.Generated:
			return nil, replication.Stop("column %q is generated, and can't be read; compute it in the job file instead", c.Name)
		case c.read && c.declared.IsNested() && !c.Array && !isJSON(c.Output):
			return nil, replication.Stop("column %q is %s, which can't be read as %s; declare it as STRING", c.Name, c.Type, c.declared)
		case !c.Generated && (c.inKey || c.declared.Kind != value.KindNull):
			t.columns = append(t.columns, c)
		}
	}
	return t, nil
}

// harm says why a publication makes the table's UPDATEs and DELETEs fail, or returns "".
func (t *table) harm() string {
	switch {
	case len(t.unnamed) > 0:
		return t.unnamed[0] + " has no replica identity"
	case len(t.unsent) > 0:
		return "the generated column " + t.unsent[0] + " is in the replica identity and can't be published"
	}
	return ""
}

// publication returns the rest of CREATE PUBLICATION. Changes are published as the
// partitions' own, or Postgres would leave out the TRUNCATE of one.
func (t *table) publication() string {
	if t.strict {
		return "FOR TABLE ONLY " + t.name + " WITH (publish_generated_columns = stored)"
	}
	return "FOR TABLE ONLY " + t.name
}

// find prefers the exact name, as the decoder does, and otherwise ignores letter case.
func find(columns []column, name string) int {
	if i := slices.IndexFunc(columns, func(c column) bool { return c.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(columns, func(c column) bool { return strings.EqualFold(c.Name, name) })
}

// inspect describes the table, and makes sure that it is still what the job has been
// reading. No DDL is in the stream, so this is the only way to learn of most of it.
func (r *Reader) inspect(ctx context.Context, conn *pgx.Conn) (*table, error) {
	t, err := r.describe(ctx, conn)
	if err != nil {
		return nil, err
	}
	if !t.published {
		return nil, r.broken("the publication %s no longer sends its changes: one of the two has been dropped or altered", r.slot.Publication())
	}
	if t.oid != r.slot.Table {
		return nil, r.broken("it has been replaced by another table of that name, whose rows the job has not seen")
	}
	for _, c := range t.columns {
		switch was := r.slot.Columns[c.Name]; {
		case c.read && was.Type != c.Type:
			return nil, r.broken("the type of column %q has changed from %s to %s, which may have changed its values unseen", c.Name, was.Type, c.Type)
		case c.read && was.Number != c.Number:
			return nil, r.broken("column %q has been replaced by another of that name, whose values the job has not seen", c.Name)
		}
	}
	err = r.needs.check(t)
	if err == nil || !t.partitioned {
		return t, err
	}
	// A new partition doesn't inherit the replica identity, and needs none for inserts.
	if advice := err.Error(); advice != r.advised {
		r.advised = advice
		r.Log.Warn("an UPDATE or DELETE in a new partition would stop the job", "table", r.partition.Topic, "cause", advice)
	}
	return t, nil
}
