package decode

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

// The names of the formats.
const (
	JSON             = "json"
	CSV              = "csv"
	Raw              = "raw"
	Avro             = "avro-confluent"
	PlainAvro        = "avro"
	Protobuf         = "protobuf"
	RegistryProtobuf = "protobuf-confluent"
	Debezium         = "debezium-json"
	DebeziumAvro     = "debezium-avro-confluent"
)

var formatNames = []string{JSON, CSV, Raw, Avro, PlainAvro, Protobuf, RegistryProtobuf, Debezium, DebeziumAvro}

// Format is how a table's rows are laid out in records.
type Format struct {
	Key   *Part // nil if the key holds no columns
	Value *Part
	// Upsert is set if a record replaces the row of its key, and a tombstone deletes that row.
	Upsert bool

	fromPostgres bool // the records are the Postgres source's
	fromCSVFiles bool // see ByName
}

// Part is the format of a record's key or of its value.
type Part struct {
	Name    string        // of the format
	Option  string        // the option that names it
	Fields  []value.Field // named as in the message
	Columns []int         // where each field is among the physical columns
	Lenient bool          // ignore-parse-errors: a bad value is NULL

	// Only the options of the named format are set.
	JSON     JSONOptions
	CSV      CSVOptions
	Raw      RawOptions
	Avro     AvroOptions
	Protobuf ProtobufOptions

	prefix string // key.fields-prefix
}

// NewFormat checks a table's format options, offline. Options for which Owns
// is false are passed over. Its errors are *OptionError.
func NewFormat(given map[string]string, physical []value.Field) (*Format, error) {
	o := &options{given: given, prefixes: []string{""}}
	f := &Format{Value: &Part{Option: "format"}}
	f.Value.Name = o.text("format", "")
	if key, name, found := o.lookup("value.format"); found {
		if f.Value.Name != "" {
			o.fail(key, "'format' and 'value.format' mean the same; keep one")
		}
		f.Value.Option = key
		f.Value.Name = name
	}
	f.Key = keyPart(o, physical)
	exceptKey := o.choice("value.fields-include", "ALL", "EXCEPT_KEY") == "EXCEPT_KEY"
	if f.Key != nil && f.Key.prefix != "" && !exceptKey {
		o.fail("key.fields-prefix", "'key.fields-prefix' needs 'value.fields-include' = 'EXCEPT_KEY'")
	}
	for i, field := range physical {
		if f.Key == nil || !exceptKey || !slices.Contains(f.Key.Columns, i) {
			f.Value.Fields = append(f.Value.Fields, field)
			f.Value.Columns = append(f.Value.Columns, i)
		}
	}
	if f.Key != nil {
		f.Key.configure(o, "key.")
	}
	if f.Value.Option == "format" {
		f.Value.configure(o, "", "value.")
	} else {
		f.Value.configure(o, "value.", "")
	}
	o.refuseUnknown("")
	if o.err != nil {
		return nil, o.err
	}
	return f, nil
}

// Changes returns the format of the Postgres source: debezium-json without a schema.
func Changes() *Format { return &Format{Value: &Part{Name: Debezium}, fromPostgres: true} }

// NewUpsertFormat is NewFormat for an upsert-kafka table, whose PRIMARY KEY is the records' key.
func NewUpsertFormat(given map[string]string, physical []value.Field, primaryKey []int) (*Format, error) {
	_, listed := given["key.fields"]
	switch {
	case len(primaryKey) == 0:
		return nil, &OptionError{"connector", "an upsert-kafka table needs a PRIMARY KEY (...) NOT ENFORCED, which becomes the records' key"}
	case listed:
		return nil, &OptionError{"key.fields", "upsert-kafka takes its key from the PRIMARY KEY; remove 'key.fields'"}
	case given["key.format"] == "":
		return nil, &OptionError{"key.format", "upsert-kafka needs a 'key.format', such as 'json', beside 'value.format'"}
	}
	names := make([]string, len(primaryKey))
	for i, column := range primaryKey {
		names[i] = physical[column].Name
	}
	given = maps.Clone(given)
	given["key.fields"] = strings.Join(names, ";")
	f, err := NewFormat(given, KeyNotNull(physical, primaryKey))
	if err != nil {
		return nil, err
	}
	if f.Value.holdsEvents() {
		return nil, &OptionError{f.Value.Option, "upsert-kafka holds rows, not change events; use 'json', or 'connector' = 'kafka'"}
	}
	f.Upsert = true
	return f, nil
}

// KeyNotNull returns the columns with those of a PRIMARY KEY marked NOT NULL, as Flink has them.
// That decides the bytes of plain Avro.
func KeyNotNull(columns []value.Field, primaryKey []int) []value.Field {
	columns = slices.Clone(columns)
	for _, column := range primaryKey {
		columns[column].NotNull = true
	}
	return columns
}

// holdsEvents reports whether the part's messages are Debezium's change events.
func (p *Part) holdsEvents() bool { return p.Name == Debezium || p.Name == DebeziumAvro }

func keyPart(o *options, physical []value.Field) *Part {
	p := &Part{Name: o.text("key.format", ""), Option: "key.format", prefix: o.text("key.fields-prefix", "")}
	list := o.text("key.fields", "")
	switch {
	case p.Name == "" && list == "":
		return nil
	case p.Name == "":
		o.fail("key.fields", "'key.fields' needs a 'key.format', such as 'raw' or 'json'")
	case list == "":
		o.fail("key.format", "'key.format' needs 'key.fields': the key's columns, separated by semicolons")
	case p.holdsEvents():
		o.fail("key.format", "a key can't be %s; Debezium writes its keys as '%s'", p.Name, strings.TrimPrefix(p.Name, "debezium-"))
	}
	names := fieldNames(physical)
	for name := range strings.SplitSeq(list, ";") {
		name = strings.TrimSpace(name)
		column := slices.Index(names, name)
		switch {
		case column < 0 && strings.Contains(name, ","):
			o.fail("key.fields", "'key.fields' separates its columns by semicolons, not commas")
		case column < 0:
			o.fail("key.fields", "'key.fields' names %q, which is not a physical column%s", name, suggest.Hint(name, names))
		case slices.Contains(p.Columns, column):
			o.fail("key.fields", "'key.fields' names %s twice", name)
		case !strings.HasPrefix(name, p.prefix):
			o.fail("key.fields-prefix", "the key column %s does not begin with the 'key.fields-prefix' %s", name, p.prefix)
		default:
			p.Fields = append(p.Fields, value.Field{Name: name[len(p.prefix):], Type: physical[column].Type, NotNull: physical[column].NotNull})
			p.Columns = append(p.Columns, column)
		}
	}
	return p
}

// configure reads the options of the part's format, which stand after one of the scopes.
func (p *Part) configure(o *options, scopes ...string) {
	o.prefixes = nil
	for _, scope := range scopes {
		o.prefixes = append(o.prefixes, scope+p.Name+".")
	}
	switch p.Name {
	case JSON, Debezium:
		p.configureJSON(o)
	case CSV:
		p.configureCSV(o)
	case Raw:
		p.configureRaw(o)
	case Avro, DebeziumAvro:
		p.configureAvro(o)
	case PlainAvro:
		p.configurePlainAvro(o)
	case Protobuf, RegistryProtobuf:
		p.configureProtobuf(o)
	case "":
		o.fail(p.Option, "the table needs a format: add 'format' = 'json', for instance")
	default:
		o.fail(p.Option, "the format '%s' is not supported; the formats are %s%s",
			p.Name, strings.Join(formatNames, ", "), suggest.Hint(p.Name, formatNames))
	}
}

// checkTypes refuses the first field whose type, or a part of it, the format
// can't hold. No format holds an interval, and only Protobuf a map whose keys aren't text.
func (p *Part) checkTypes(o *options, holds func(t value.Type, depth int) bool) {
	var check func(t value.Type, depth int) bool
	check = func(t value.Type, depth int) bool {
		if t.Kind == value.KindInterval || t.Kind == value.KindMonths || t.Kind == value.KindMap && t.Item(0).Kind != value.KindString && !p.isProtobuf() {
			return false
		}
		return holds(t, depth) && !slices.ContainsFunc(t.Fields, func(f value.Field) bool { return !check(f.Type, depth+1) })
	}
	for _, field := range p.Fields {
		if !check(field.Type, 0) {
			o.fail(p.Option, "the format '%s' can't hold the column %s, which is %s", p.Name, field.Name, field.Type)
		}
	}
}

func anyType(value.Type, int) bool { return true }

func fieldNames(fields []value.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// Retracts reports whether the records are changes to a table, which a ChangeDecoder reads.
func (f *Format) Retracts() bool { return f.Upsert || f.Value.holdsEvents() }

// String spells out all that decides which rows a message gives, and nothing
// else: no address and no secret.
func (f *Format) String() string {
	if f.Key == nil {
		return f.Value.describe()
	}
	text := fmt.Sprintf("%s; key of %s as %s", f.Value.describe(), strings.Join(fieldNames(f.Key.Fields), ", "), f.Key.describe())
	if f.Key.prefix != "" {
		text += "; key prefix " + f.Key.prefix
	}
	if !slices.Contains(f.Value.Columns, f.Key.Columns[0]) {
		text += "; value without the key"
	}
	if f.Upsert {
		text += "; upserts"
	}
	return text
}

func (p *Part) describe() string {
	var details []string
	switch {
	case p.JSON.FailOnMissing:
		details = append(details, "fail-on-missing-field")
	case p.Name == CSV:
		details = append(details, "fields "+strings.Join(fieldNames(p.Fields), " "), p.CSV.describe())
	case p.Name == Raw:
		details = append(details, p.Raw.describe())
	case p.Name == PlainAvro:
		details = append(details, "schema "+string(p.Avro.Schema.Canonical()))
	case p.isProtobuf():
		details = p.Protobuf.describe()
	}
	if p.Lenient {
		details = append(details, "ignore-parse-errors")
	}
	if details == nil {
		return p.Name
	}
	return p.Name + " (" + strings.Join(details, ", ") + ")"
}
