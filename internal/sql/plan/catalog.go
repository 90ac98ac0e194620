package plan

import (
	"cmp"
	"maps"
	"slices"

	"pgweir/internal/sql/syntax"
	"pgweir/internal/suggest"
)

// fullName is catalog, database and table.
type fullName [3]string

// resolve completes a path with the catalog and database of the name.
func (n fullName) resolve(path syntax.Path) fullName {
	for i := 1; i <= min(len(path), len(n)); i++ {
		n[len(n)-i] = path[len(path)-i].Text
	}
	return n
}

// entry is a table or a view.
type entry struct {
	syntax.Creation
	table     *syntax.CreateTable // with LIKE applied
	view      *syntax.CreateView
	namespace fullName // the catalog and database in use when it was made
	outer     *names   // what a WITH query can see
}

// catalog holds the tables and views. An INSERT also sees those that are declared after it, so
// that files can come in any order, until a statement drops or replaces one.
type catalog map[fullName]*entry

type pendingInsert struct {
	*syntax.Insert
	catalog   catalog
	namespace fullName
}

// script is the effect of the statements so far.
type script struct {
	catalog     catalog
	catalogHeld bool // an INSERT holds the catalog
	namespace   fullName
	settings    map[string]syntax.Option
	changed     *syntax.Name // a setting that has changed since the first INSERT
	inserts     []pendingInsert
	replaced    map[*syntax.CreateTable]bool // the tables that took the place of another with their name

	selects       int         // how many bare queries are shown
	skippedSelect *syntax.Pos // the last that is skipped
}

func newScript() *script {
	return &script{
		catalog: catalog{}, namespace: fullName{"default_catalog", "default_database"},
		settings: map[string]syntax.Option{}, replaced: map[*syntax.CreateTable]bool{},
	}
}

func (s *script) apply(statement syntax.Statement) error {
	switch st := statement.(type) {
	case *syntax.Set:
		s.change(syntax.Name{Pos: st.KeyPos, Text: st.Key}, st.Value)
		s.settings[st.Key] = st.Option
	case *syntax.Reset:
		maps.DeleteFunc(s.settings, func(key string, _ syntax.Option) bool {
			reset := st.Key.Text == "" || st.Key.Text == key
			if reset {
				s.change(syntax.Name{Pos: st.Key.Pos, Text: key}, "")
			}
			return reset
		})
	case *syntax.Use:
		if st.Catalog {
			s.namespace[0] = st.Path.Last().Text
		} else {
			s.namespace = s.namespace.resolve(append(slices.Clone(st.Path), syntax.Name{}))
		}
	case *syntax.CreateView:
		return s.create(&entry{Creation: st.Creation, view: st})
	case *syntax.CreateTable:
		return s.createTable(st)
	case *syntax.Drop:
		name := s.namespace.resolve(st.Name)
		if s.catalog[name] != nil {
			s.remove(name)
		}
	case *syntax.Insert:
		return s.insert(st)
	}
	return nil
}

// change notes a new value for a setting that must be the same for all INSERTs.
func (s *script) change(key syntax.Name, to string) {
	if len(s.inserts) > 0 && slices.Contains(resultSettings, key.Text) && s.settings[key.Text].Value != to {
		s.changed = &key
	}
}

func (s *script) insert(insert *syntax.Insert) error {
	if s.changed != nil {
		return s.changed.Errorf("'%s' holds for the whole job, so it can't change between INSERTs; set it before the first, or make two jobs", s.changed.Text)
	}
	if len(s.inserts) == maxInserts {
		return insert.Errorf("a job can have at most %d INSERTs; split it", maxInserts)
	}
	s.inserts = append(s.inserts, pendingInsert{insert, s.catalog, s.namespace})
	s.catalogHeld = true
	return nil
}

// remove drops a name from the catalog, though not for the INSERTs that came before.
func (s *script) remove(name fullName) {
	if s.catalogHeld {
		s.catalog = maps.Clone(s.catalog)
		s.catalogHeld = false
	}
	delete(s.catalog, name)
}

func (s *script) create(e *entry) error {
	name := s.namespace.resolve(e.Name)
	if old := s.catalog[name]; old != nil {
		if e.IfNotExists {
			return nil
		}
		if !e.Replace && (old.Temporary || !e.Temporary) {
			return e.Name.Last().Errorf("%s is declared twice; remove one, or write CREATE OR REPLACE", e.Name)
		}
		s.remove(name)
		s.replaced[e.table] = true
	}
	if len(s.catalog) == maxTables {
		return e.Name.Last().Errorf("a job can declare at most %d tables and views; leave out those that it doesn't use", maxTables)
	}
	e.namespace = s.namespace
	s.catalog[name] = e
	return nil
}

func (s *script) createTable(t *syntax.CreateTable) error {
	if t.Like != nil {
		base, err := (&names{catalog: s.catalog, namespace: s.namespace}).table(t.Like.Table)
		if err != nil {
			return err
		}
		t = inherit(t, base)
	}
	if len(t.Columns) > maxColumns || len(t.Options) > maxColumns {
		return t.Name.Last().Errorf("a table can have at most %d columns, and as many options; declare only those that the job uses", maxColumns)
	}
	if err := s.create(&entry{Creation: t.Creation, table: t}); err != nil || t.As == nil {
		return err
	}
	return s.insert(&syntax.Insert{Pos: t.Name.Last().Pos, Table: t.Name, Query: t.As})
}

// inherit applies a LIKE clause. The table's own parts win over the base's.
func inherit(own, base *syntax.CreateTable) *syntax.CreateTable {
	t := *own
	excluded := own.Like.Excluded
	redeclared := map[string]bool{}
	for _, c := range own.Columns {
		redeclared[c.Name.Text] = true
	}
	t.Columns = append(slices.DeleteFunc(slices.Clone(base.Columns), func(c *syntax.Column) bool {
		return c.Computed != nil && (excluded["GENERATED"] || redeclared[c.Name.Text]) ||
			c.Metadata != "" && (excluded["METADATA"] || redeclared[c.Name.Text])
	}), own.Columns...)
	if t.Key == nil && !excluded["CONSTRAINTS"] {
		t.Key = base.Key
	}
	if t.Watermark == nil && !excluded["WATERMARKS"] {
		t.Watermark = base.Watermark
	}
	if !excluded["OPTIONS"] {
		t.Options = slices.Concat(base.Options, own.Options)
	}
	return &t
}

// names is what a table's name can mean at one place in a query.
type names struct {
	catalog   catalog
	namespace fullName
	with      *entry // the nearest WITH query; its outer leads to the others
}

func (n *names) find(path syntax.Path) (*entry, error) {
	name := path.Last()
	var known []string
	for with := n.with; with != nil && len(path) == 1; with = with.outer.with {
		if with.Name.Last().Text == name.Text {
			return with, nil
		}
		known = append(known, with.Name.Last().Text)
	}
	if e := n.catalog[n.namespace.resolve(path)]; e != nil {
		return e, nil
	}
	// Catalogs and databases mean nothing here, so any will do if only one has the name.
	var found []*entry
	for full, e := range n.catalog {
		known = append(known, full[2])
		if full[2] == name.Text {
			found = append(found, e)
		}
	}
	switch len(found) {
	case 0:
		return nil, name.Errorf("unknown table %s%s", path, cmp.Or(suggest.Hint(name.Text, known), "; declare it with CREATE TABLE"))
	case 1:
		return found[0], nil
	default:
		return nil, name.Errorf("several databases have a table %s; write database.%[1]s", name.Text)
	}
}

func (n *names) table(path syntax.Path) (*syntax.CreateTable, error) {
	e, err := n.find(path)
	if err != nil {
		return nil, err
	}
	if e.table == nil {
		return nil, path.Last().Errorf("%s is a view, but a table is needed here", path)
	}
	return e.table, nil
}
