package plan

import (
	"maps"
	"slices"
	"strings"

	"pgweir/internal/format/decode"
	"pgweir/internal/format/encode"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

// insertDraft is an Insert whose flows are drafts.
type insertDraft struct {
	*Insert
	flows    []*draft
	pinned   bool  // see order
	required []int // the sink's columns that must not be NULL
}

func (p *planner) insert(st *syntax.Insert, n *names) (*insertDraft, error) {
	p.at = st.Pos
	t, err := n.table(st.Table)
	if err != nil {
		return nil, err
	}
	rows, err := p.query(st.Query, n)
	if err != nil {
		return nil, err
	}
	if t.As != nil {
		t = tableOf(t, rows.columns)
	}
	sink, err := p.sink(t, st.Hints)
	if err != nil {
		return nil, err
	}
	fills, err := fill(st, t, sink, rows.columns)
	if err != nil {
		return nil, err
	}
	flows, err := p.lower(&projectNode{rows.node, fills}, allColumns(len(fills)))
	if err != nil {
		return nil, err
	}
	if err := p.checkUniform(flows); err != nil {
		return nil, err
	}
	for _, f := range flows {
		f.dropUnusedRandom()
		if err := p.checkMirror(f, sink); err != nil {
			return nil, err
		}
	}
	if err := p.checkAppends(flows, sink); err != nil {
		return nil, err
	}
	return &insertDraft{Insert: &Insert{Sink: sink}, flows: flows, required: p.requiredColumns(t, sink)}, nil
}

// tableOf completes CREATE TABLE AS with the columns of its query.
func tableOf(declared *syntax.CreateTable, columns []column) *syntax.CreateTable {
	t := *declared
	t.Columns = slices.Clone(t.Columns)
	for _, c := range columns {
		if !slices.ContainsFunc(declared.Columns, func(own *syntax.Column) bool { return own.Name.Text == c.name }) {
			t.Columns = append(t.Columns, &syntax.Column{Name: syntax.Name{Pos: c.pos, Text: c.name}, Type: c.typ})
		}
	}
	return &t
}

// fill returns the value of each of the sink's columns, over the query's.
func fill(st *syntax.Insert, t *syntax.CreateTable, sink *Sink, given []column) ([]*expr.Expr, error) {
	physical := physicalFields(t)
	declared := fieldNames(physical)
	targets := declared
	switch {
	case st.Columns != nil:
		positions, err := findColumns(st.Columns, declared)
		if err != nil {
			return nil, err
		}
		targets = pick(declared, positions)
	case t.As == st.Query:
		targets = columnNames(given)
	}
	if len(targets) != len(given) {
		return nil, st.Query.Errorf("the query gives %d columns (%s), but %s takes %d (%s); they are matched by position",
			len(given), brief(columnNames(given)), st.Table, len(targets), brief(targets))
	}
	fills := make([]*expr.Expr, len(sink.Columns))
	for i, field := range sink.Columns {
		from := sink.find(targets, field.Name)
		if from < 0 {
			if slices.Contains(sink.Key, i) {
				return nil, st.Errorf("the column list leaves out %s, which is in the PRIMARY KEY; add it", field.Name)
			}
			if physical[sink.find(declared, field.Name)].NotNull {
				return nil, st.Errorf("the column list leaves out %s, which is NOT NULL; add it", field.Name)
			}
			fills[i] = expr.Literal(value.Null, field.Type)
			continue
		}
		var err error
		fills[i], err = expr.Assign(given[from].at(from), field.Type)
		if err != nil {
			return nil, given[from].pos.Errorf("column %d of the query is %s, which can't go into %s %s of %s; columns are matched by position, so reorder them or add a CAST",
				from+1, given[from].typ, field.Name, field.Type, st.Table)
		}
	}
	return fills, nil
}

// find returns which of some names means one of the sink's columns, or -1.
func (s *Sink) find(names []string, column string) int {
	return slices.IndexFunc(names, func(name string) bool {
		return name == column || s.Table != nil && Fold(name) == Fold(column)
	})
}

// findColumns returns the position of each name among a table's columns.
func findColumns(list []syntax.Name, columns []string) ([]int, error) {
	var positions []int
	for _, name := range list {
		i := slices.Index(columns, name.Text)
		if i < 0 {
			return nil, name.Errorf("the table stores no column %s%s", name.Text, suggest.Hint(name.Text, columns))
		}
		if slices.Contains(positions, i) {
			return nil, name.Errorf("%s is listed twice; remove one", name.Text)
		}
		positions = append(positions, i)
	}
	return positions, nil
}

func (p *planner) sink(t *syntax.CreateTable, hints []syntax.Option) (*Sink, error) {
	o, connector, err := p.open(t, hints, written, jdbcConnector, kafkaConnector, upsertConnector)
	if err != nil {
		return nil, err
	}
	s := &Sink{Name: t.Name.Last().Text, Columns: physicalFields(t)}
	s.Key, err = findColumns(t.Key, fieldNames(s.Columns))
	if err != nil {
		return nil, err
	}
	if err := checkSinkColumns(t, connector == jdbcConnector); err != nil {
		return nil, err
	}
	if connector == jdbcConnector {
		return p.tableSink(s, t, o)
	}
	return p.topicSink(s, t, o, connector == upsertConnector)
}

func checkSinkColumns(t *syntax.CreateTable, postgres bool) error {
	folded := map[string]string{}
	for _, c := range t.Columns {
		name := c.Name.Text
		switch other, taken := folded[Fold(name)]; {
		case c.Metadata != "" && !c.Virtual:
			return c.Name.Errorf("writing METADATA columns is not supported; add VIRTUAL to %s, or remove it", name)
		case !isPhysical(c):
			continue
		case !storable(c.Type):
			return c.Name.Errorf("a column of type %s can't be stored; CAST %s", c.Type, name)
		case postgres && taken:
			return c.Name.Errorf("%s and %s are one column in Postgres, which folds names to lower case; rename one", other, name)
		case postgres && len(name) > maxIdentifier:
			return c.Name.Errorf("Postgres keeps only %d bytes of a name; shorten this one", maxIdentifier)
		case c.Type.IsNested() && slices.ContainsFunc(t.Key, func(key syntax.Name) bool { return key.Text == name }):
			return c.Name.Errorf("a PRIMARY KEY can't hold %s, which is %s; use its fields", name, c.Type)
		}
		folded[Fold(name)] = name
	}
	return nil
}

func storable(t value.Type) bool {
	return t.Kind != value.KindNull && t.Kind != value.KindInterval && t.Kind != value.KindMonths
}

func (p *planner) tableSink(s *Sink, t *syntax.CreateTable, o *option.Set) (*Sink, error) {
	address, table := p.jdbcTable(t, written, o)
	// The name in Postgres, unlike that in the job file, can't change while the job stays the same.
	s.Table, s.Name = &table, table.label()
	switch {
	case table.Schema == "pgweir":
		o.Fail("table-name", "the schema pgweir is for the job's state; put result tables in another")
	case address.URL == "":
	case p.database == "":
		p.database = address.Database
		p.job.Postgres = address.URL
	case p.database != address.Database:
		o.Fail("url", "all result tables of a job commit together, so they must be in one database, but this one is in %s and another in %s; "+
			"use one 'url', or make two jobs", address.Database, p.database)
	}
	for _, other := range p.job.Sinks {
		if other.Table == nil || *other.Table != table {
			continue
		}
		if !slices.Equal(other.foldedColumns(), s.foldedColumns()) {
			o.Fail("table-name", "the table %s is declared twice, with different columns or keys; declare it once, and give each INSERT a column list", s.Name)
		}
		return other, o.Err()
	}
	p.job.Sinks = append(p.job.Sinks, s)
	return s, o.Err()
}

// foldedColumns describes the columns as Postgres sees them, in alphabetical order.
func (s *Sink) foldedColumns() []string {
	columns := make([]string, len(s.Columns))
	for i, field := range s.Columns {
		columns[i] = Fold(field.Name) + " " + field.Type.String()
		if slices.Contains(s.Key, i) {
			columns[i] += " PRIMARY KEY"
		}
	}
	slices.Sort(columns)
	return columns
}

func (p *planner) topicSink(s *Sink, declared *syntax.CreateTable, o *option.Set, upsert bool) (*Sink, error) {
	topics := p.topics(o)
	if len(topics) != 1 {
		o.Fail("topic", "a table that is written to has one topic; declare a table for each")
	}
	s.Topic = &TopicSink{Topic: topics[0], Upsert: upsert, Options: p.formatOptions(o)}
	s.Topic.Changes = !upsert && o.Text(o.First("value.format", "format")) == decode.Debezium
	s.Topic.Partitioner = o.Choice("sink.partitioner", "default", "fixed", "round-robin")
	checkProducerOptions(o)
	blameFormat(o, encode.Check(s.Topic.Options, s.Columns, s.Key, upsert))
	var err error
	s.Topic.Kafka, err = p.cluster(declared, written, o, topics)
	if err != nil {
		return nil, err
	}
	for _, other := range p.job.Sinks {
		if t := other.Topic; t != nil && t.Kafka == s.Topic.Kafka && t.Topic == topics[0] && t.Upsert == upsert &&
			t.Partitioner == s.Topic.Partitioner && maps.Equal(t.Options, s.Topic.Options) &&
			slices.Equal(other.Key, s.Key) && value.RowType(other.Columns...).Equal(value.RowType(s.Columns...)) &&
			slices.Equal(fieldNames(other.Columns), fieldNames(s.Columns)) {
			other.Name = min(other.Name, s.Name)
			return other, nil
		}
	}
	p.job.Sinks = append(p.job.Sinks, s)
	return s, nil
}

// checkProducerOptions refuses the values that ask for something else than pgweir does.
func checkProducerOptions(o *option.Set) {
	// Exactly once keeps the two weaker promises too.
	for _, key := range []string{"sink.delivery-guarantee", "sink.semantic"} {
		o.Choice(key, "exactly-once", "at-least-once", "none", "exactly_once", "at_least_once")
	}
	for _, key := range []string{"properties.key.serializer", "properties.value.serializer"} {
		if o.Has(key) && !strings.HasPrefix(o.Text(key), "org.apache.kafka.common.serialization.") {
			o.Fail(key, "'%s' is not supported; the table's 'format' decides the bytes", key)
		}
	}
}
