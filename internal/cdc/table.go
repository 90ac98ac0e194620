package cdc

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
	"pgweir/internal/value"
)

//go:embed table.sql
var describeTable string

// table is the source table as the catalog has it now.
type table struct {
	oid         uint32
	name        string // quoted, with its schema
	partitioned bool
	published   bool     // the job's publication sends all of its changes
	partial     []string // it or its partitions, where the replica identity is not FULL
	unnamed     []string // those of them that have no replica identity at all
	key         []string // the replica identity's columns
	columns     []column // those that the job file declares, and the key's
	logEnd      replication.LSN
}

// column is one of a table's. Its exported fields are the catalog's.
type column struct {
	Name      string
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
	spell    speller
}

func (r *Reader) describe(ctx context.Context, conn *pgx.Conn) (*table, error) {
	var all []column
	t := &table{}
	err := replication.Scan(ctx, conn, describeTable, []any{r.needs.Schema, r.needs.Table, r.slot.Name},
		&t.oid, &t.name, &t.partitioned, &t.published, &t.partial, &t.unnamed, &t.key, &all, &t.logEnd)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, replication.Stop("database %q has no such table, or it is a view or unlogged; check 'schema-name' and 'table-name', "+
			"in which letter case counts", conn.Config().Database)
	}
	if err != nil {
		return nil, err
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
		c.inKey, c.label, c.spell = slices.Contains(t.key, c.Name), append(appendString(nil, []byte(c.Name)), ':'), spellerFor(c)
		switch {
		case c.read && c.Generated:
			return nil, replication.Stop("column %q is generated, and logical replication leaves those out; compute it in the job file instead", c.Name)
		case c.read && c.declared.IsNested() && !c.Array && !isJSON(c.Output):
			return nil, replication.Stop("column %q is %s, which can't be read as %s; declare it as STRING", c.Name, c.Type, c.declared)
		case !c.Generated && (c.inKey || c.declared.Kind != value.KindNull):
			t.columns = append(t.columns, c)
		}
	}
	return t, nil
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
		return nil, r.broken("the publication %s no longer sends its changes: one of the two has been dropped or altered", r.slot.Name)
	}
	if len(t.unnamed) > 0 {
		if err := replication.DropPublication(ctx, conn, r.slot.Name); err != nil {
			return nil, err
		}
		return nil, r.broken("%s has lost its replica identity, so the job has dropped its publication, which would make every UPDATE and DELETE fail", t.unnamed[0])
	}
	for _, c := range t.columns {
		if was := r.slot.ColumnTypes[c.Name]; c.read && was != c.Type {
			return nil, r.broken("the type of column %q has changed from %s to %s, which may have changed its values unseen", c.Name, was, c.Type)
		}
	}
	return t, r.needs.check(t)
}
