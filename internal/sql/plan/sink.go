package plan

import (
	"maps"
	"slices"
	"strings"

	"pgweir/internal/format/decode"
	"pgweir/internal/format/encode"
	"pgweir/internal/sql/option"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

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

// sink returns the sink that writes a table. Tables that write to the same place get the same sink.
func (p *planner) sink(t *syntax.CreateTable, hints []syntax.Option) (*Sink, error) {
	o, connector, err := p.openTable(t, hints, written, jdbcConnector, kafkaConnector, upsertConnector, printConnector, blackholeConnector)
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
	switch connector {
	case jdbcConnector:
		return p.tableSink(s, t, o)
	case printConnector, blackholeConnector:
		return p.consoleSink(s, o, connector)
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
	s.Table = &table
	// The name in Postgres, unlike that in the job file, can't change while the job stays the same.
	s.Name = table.label()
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
	reportFormatError(o, encode.Check(s.Topic.Options, s.Columns, s.Key, upsert))
	var err error
	s.Topic.Kafka, err = p.cluster(declared, written, o, topics)
	if err != nil {
		return nil, err
	}
	for _, other := range p.job.Sinks {
		if t := other.Topic; t != nil && t.Kafka == s.Topic.Kafka && t.Topic == topics[0] && t.Upsert == upsert &&
			t.Partitioner == s.Topic.Partitioner && maps.Equal(t.Options, s.Topic.Options) &&
			slices.Equal(other.Key, s.Key) && sameColumns(other, s) {
			other.Name = min(other.Name, s.Name)
			return other, nil
		}
	}
	p.job.Sinks = append(p.job.Sinks, s)
	return s, nil
}

// sameColumns reports whether two sinks have columns of the same names and types.
func sameColumns(a, b *Sink) bool {
	return value.RowType(a.Columns...).Equal(value.RowType(b.Columns...))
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
