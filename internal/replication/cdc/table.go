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

var errNoTable = errors.New("no such table")

// table is the source table as the catalog has it now.
type table struct {
	oid         uint32
	name        string // quoted, with its schema
	partitioned bool
	inherited   bool // by tables that are not its partitions
	partitions  partitions
	files       map[uint32]uint32 // the file that holds the rows of it or of each partition, by oid

	// key names the columns of the replica identity, or under FULL those of the primary key,
	// in order. It is empty unless the log has them for a change in any partition.
	key     []string
	columns []*column                  // those that the job file declares, and the key's
	labels  map[string]map[string]bool // the values that each enum column can have, by its name

	// These name it or its partitions.
	notFull    []string // the replica identity is not FULL
	noIdentity []string // there is no replica identity at all
	unlogged   []string // changes are not in the log

	// From Postgres 18, a published table can't be updated if its replica identity has a generated
	// column that the publication leaves out. It can take in the stored ones, but no virtual one.
	mustPublishGenerated bool
	unpublishedGenerated []string

	published        bool   // the job's publication sends all of its changes
	publicationEntry string // changes when the publication is made again, or is given the table again

	logEnd replication.LSN
}

// column is one of a table's. Its exported fields are the catalog's.
type column struct {
	Name       string
	Number     int
	Type       string // as SQL writes it, but text for every varchar
	TypeID     uint32
	Output     string // the function that turns it, or an array's elements, into text
	Array      bool
	Generated  bool
	AlteredBy  string            // the transaction that last changed its entry in the catalog
	Default    uint32            // the oid of its default; 0 if it has none
	HasMissing bool              // it was added with a default, which the older rows don't store
	Labels     map[uint32]string // of every enum in its type, by oid

	declared value.Type
	read     bool // the job uses its values
	inKey    bool
	// identifies is set if stored rows are found by its value: it is in the key, or there is no key.
	identifies bool
	label      []byte // its name as a JSON key
	encode     jsonEncoder
	// encodeKey doesn't depend on the declared type, so that an edit of the job leaves the keys alone.
	encodeKey jsonEncoder
}

// used reports whether the job's results depend on the column.
func (c *column) used() bool { return c.read || c.identifies }

func (c *column) isEnum() bool { return c.Output == "enum_out" && !c.Array }

// describe reads the catalog, and refuses a table that the job can't read. Before all
// else it takes back a publication that has begun to do harm.
func (r *Reader) describe(ctx context.Context, conn *pgx.Conn) (*table, error) {
	var all []*column
	t := &table{}
	err := replication.Scan(ctx, conn, describeTable, []any{r.needs.Schema, r.needs.Table, r.publicationName()},
		&t.oid, &t.name, &t.partitioned, &t.inherited, &t.mustPublishGenerated, &t.published, &t.publicationEntry,
		&t.notFull, &t.noIdentity, &t.unpublishedGenerated, &t.unlogged, &t.partitions, &t.files, &t.key, &all, &t.logEnd)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, replication.Stop("database %q has %w, or it is a view or unlogged; check 'schema-name' and 'table-name', "+
			"in which letter case counts", conn.Config().Database, errNoTable)
	}
	switch {
	case err != nil:
		return nil, err
	case r.slot.Name != "" && t.published && t.harm() != "":
		return nil, r.unpublish(ctx, conn, t.harm())
	case t.inherited:
		return nil, replication.Stop("other tables inherit from it, and their rows would be missed; only declarative partitions can be followed")
	case len(t.unlogged) > 0:
		return nil, replication.Stop("its partition %s is unlogged or foreign, so its changes can't be followed", t.unlogged[0])
	}
	return t, t.selectColumns(all, &r.needs)
}

// selectColumns keeps those of all the table's columns that go into records.
func (t *table) selectColumns(all []*column, n *needs) error {
	for _, field := range n.declared {
		if c := findColumn(all, field.Name); c != nil && c.declared.Kind == value.KindNull {
			c.declared = field.Type
		}
	}
	for _, name := range n.read {
		c := findColumn(all, name)
		switch {
		case c == nil:
			return replication.Stop("it has no column %q, which the job reads", name)
		case c.Generated:
			return replication.Stop("column %q is generated, and can't be read; compute it in the job file instead", c.Name)
		case c.declared.IsNested() && !c.Array && !isJSON(c.Output):
			return replication.Stop("column %q is %s, which can't be read as %s; declare it as STRING", c.Name, c.Type, c.declared)
		}
		c.read = true
	}
	if slices.ContainsFunc(all, func(c *column) bool { return c.Generated && slices.Contains(t.key, c.Name) }) {
		t.key = nil // the log lacks generated columns
	}
	t.labels = map[string]map[string]bool{}
	for _, c := range all {
		c.inKey = slices.Contains(t.key, c.Name)
		if c.Generated || !c.inKey && c.declared.Kind == value.KindNull {
			continue
		}
		c.identifies = n.retracts && (c.inKey || len(t.key) == 0 && !n.trustsBefore)
		c.label = append(appendString(nil, []byte(c.Name)), ':')
		c.encode = newJSONEncoder(c, c.declared)
		c.encodeKey = newJSONEncoder(c, value.Type{})
		t.columns = append(t.columns, c)
		if c.isEnum() {
			t.labels[c.Name] = map[string]bool{}
			for _, label := range c.Labels {
				t.labels[c.Name][label] = true
			}
		}
	}
	return nil
}

// findColumn prefers the exact name, as the decoder does, and otherwise ignores letter
// case. It returns nil if there is no such column.
func findColumn(columns []*column, name string) *column {
	i := slices.IndexFunc(columns, func(c *column) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(columns, func(c *column) bool { return strings.EqualFold(c.Name, name) })
	}
	if i < 0 {
		return nil
	}
	return columns[i]
}

func (t *table) hasPartition(oid uint32) bool {
	_, has := t.partitions[oid]
	return has
}

// selectFrom returns a query for some columns of the rows that the publication covers.
func (t *table) selectFrom(columns []*column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = pgx.Identifier{c.Name}.Sanitize()
	}
	from := " FROM ONLY "
	if t.partitioned {
		from = " FROM "
	}
	return "SELECT " + strings.Join(names, ", ") + from + t.name
}
