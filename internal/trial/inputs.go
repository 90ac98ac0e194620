package trial

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"pgweir/internal/embedded"
	"pgweir/internal/format/datafile"
	"pgweir/internal/format/decode"
	"pgweir/internal/produce"
	"pgweir/internal/source"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

// maxBytes bounds the messages of one file, which the broker keeps in memory.
const maxBytes = 2 << 30

// fieldSearch is how many messages are searched for a JSON object, whose fields the notes list.
const fieldSearch = 100

// adapt points a job at files and tables. Sources start at their beginning, and
// topics that it writes become tables.
func adapt(job *plan.Job, hasPostgres bool) error {
	for _, table := range job.Sources {
		if table.CDC != nil {
			return fmt.Errorf("try reads files, and table %s is postgres-cdc; to try the query on a file of changes, "+
				"declare the table with 'connector' = 'kafka' and 'format' = 'debezium-json'", table.Name)
		}
		if table.Pattern != nil {
			table.Topics = []string{topicNamedAfter(table.Pattern)}
			table.Pattern = nil
		}
		table.Start = source.Bound{Mode: source.FromEarliest}
		table.End = nil
	}
	for i, sink := range job.Sinks {
		if sink.Topic != nil {
			sink.Topic = nil
			sink.Table = &plan.TableName{Name: fmt.Sprintf("pgweir_topic_%d", i+1)}
		}
	}
	for _, function := range job.Functions {
		if function.Script == nil && !hasPostgres {
			return fmt.Errorf("the job calls function %s in Postgres; say which database has it with --postgres URL, and try will only read there", function.Name)
		}
	}
	if lookup := firstLookup(job); lookup != nil && !hasPostgres {
		return fmt.Errorf("the job looks rows up in table %s; say which database has it with --postgres URL, and try will only read it", lookup.Table.Name)
	}
	return nil
}

var notInTopicName = regexp.MustCompile(`[^\w-]`)

// topicNamedAfter returns the one topic that stands for all those of a pattern.
func topicNamedAfter(pattern *source.Pattern) string {
	return fmt.Sprintf("%.200s", notInTopicName.ReplaceAllString(pattern.String(), "_"))
}

func firstLookup(job *plan.Job) *plan.Lookup {
	if lookups := job.Lookups(); len(lookups) > 0 {
		return lookups[0]
	}
	return nil
}

// input is a topic, and the file that has been sent to it.
type input struct {
	path        string // "" if there is none
	tables      []*plan.Source
	lineNumbers []int    // by offset
	asLines     bool     // each message is a line of the file
	takesText   bool     // a table declares a format of plain text
	fields      []string // those of the first row
	notes       []string
}

// load creates the job's topics and fills them. It returns the inputs by topic.
func load(ctx context.Context, broker *embedded.Kafka, job *plan.Job, options Options) (map[string]*input, error) {
	options, err := adaptLocal(job, options)
	if err != nil {
		return nil, err
	}
	inputs, err := assign(job, options)
	if err != nil {
		return nil, err
	}
	var topics []string
	for _, table := range kafkaTables(job) {
		topics = append(topics, table.Topics...)
	}
	slices.Sort(topics)
	for _, topic := range slices.Compact(topics) {
		if err := broker.CreateTopic(topic, 1); err != nil {
			return nil, err
		}
		if in := inputs[topic]; in != nil && in.path != "" {
			if err := in.send(ctx, topic, options.Layout); err != nil {
				return nil, err
			}
		}
	}
	for _, table := range kafkaTables(job) {
		if err := inputs[table.Topics[0]].setFormat(table); err != nil {
			return nil, fmt.Errorf("read a file as table %s: %w", table.Name, err)
		}
	}
	return inputs, nil
}

// setFormat has a table read what the file gave. Lines go to the table's own format,
// if that reads text. Anything else is JSON, and is taken by column name.
func (in *input) setFormat(table *plan.Source) (err error) {
	name := table.Format.Value.Name
	takesText := name == decode.Raw || name == decode.CSV
	in.takesText = in.takesText || takesText
	if takesText && in.asLines || name == decode.Debezium || name == decode.JSON && table.Format.Key == nil {
		return nil
	}
	table.Format, err = decode.NewFormat(map[string]string{"format": decode.JSON}, table.Schema.Physical)
	return err
}

// assign gives each file to the first topic of a table.
func assign(job *plan.Job, options Options) (map[string]*input, error) {
	inputs := map[string]*input{}
	var names []string
	for _, table := range kafkaTables(job) {
		topic := table.Topics[0]
		if inputs[topic] == nil {
			inputs[topic] = &input{}
		}
		in := inputs[topic]
		in.tables = append(in.tables, table)
		names = append(names, table.Name)
		if path, given := options.Inputs[table.Name]; given {
			in.path = path
		}
	}
	for _, name := range slices.Sorted(maps.Keys(options.Inputs)) {
		if !slices.Contains(names, name) {
			return nil, syntax.Outside("--input").Errorf("the job reads no table named %q%s", name, suggest.Hint(name, names))
		}
	}
	for _, table := range kafkaTables(job) {
		if in := inputs[table.Topics[0]]; in.path == "" {
			in.path = options.File
			return inputs, nil
		}
	}
	if options.File == "" {
		return inputs, nil
	}
	return nil, syntax.Outside("--input").Errorf("it names every table (%s), so none is left to read %s", strings.Join(names, ", "), options.File)
}

func (in *input) send(ctx context.Context, topic string, layout datafile.Layout) error {
	file, err := datafile.Open(ctx, in.path, layout)
	if err != nil {
		return err
	}
	defer file.Close()
	in.asLines = file.IsLines()
	var columns []string
	for _, table := range in.tables {
		for _, field := range table.Schema.Physical {
			columns = append(columns, field.Name)
		}
	}
	file.Expect(columns)
	producer, err := produce.Open(in.tables[0].Kafka, topic, 1)
	if err != nil {
		return err
	}
	var size int64
	err = producer.Send(ctx, produce.Feed{}, func() (datafile.Row, error) {
		row, err := file.Next()
		if err != nil {
			return row, err
		}
		size += int64(len(row.Message))
		if size > maxBytes {
			return row, fmt.Errorf("%s holds more than the %d GB of messages that try keeps in memory; use a part of it, or pgweir produce and pgweir run --until-end", in.path, maxBytes>>30)
		}
		if in.fields == nil && len(in.lineNumbers) < fieldSearch {
			in.fields = slices.Sorted(maps.Keys(produce.Fields(row.Message)))
		}
		in.lineNumbers = append(in.lineNumbers, row.Line)
		return row, nil
	})
	for _, table := range in.tables {
		for _, column := range table.Schema.Columns {
			// A job that parses the text itself expects the file's own spelling.
			for _, respelt := range file.Respelt() {
				if strings.EqualFold(respelt.Column, column.Name) && column.Type.Kind == value.KindString {
					in.notes = append(in.notes, fmt.Sprintf("%s: the STRING column %s got %s; %s", in.path, column.Name, respelt.Example, datafile.KeepSpelling))
				}
			}
		}
	}
	return cmp.Or(err, producer.Close())
}
