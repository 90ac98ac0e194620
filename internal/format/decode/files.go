package decode

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

// Parquet is a format of files only. Their rows reach the decoder as JSON.
const Parquet = "parquet"

// ByName is the key of a record from a CSV file whose header says which field is which. The
// record's value is a JSON object.
const ByName = "json"

var fileFormats = []string{CSV, JSON, Parquet, Raw, Debezium}

// NewFileFormat is NewFormat for a filesystem table.
func NewFileFormat(given map[string]string, physical []value.Field) (*Format, error) {
	name := given["format"]
	if !slices.Contains(fileFormats, name) {
		return nil, &OptionError{"format", "a filesystem table takes the 'format' '" + strings.Join(fileFormats, "', '") + "'"}
	}
	if name == Parquet {
		given = maps.Clone(given)
		given["format"] = JSON
	}
	f, err := NewFormat(given, physical)
	if err != nil {
		return nil, err
	}
	if f.Key != nil {
		return nil, &OptionError{"key.format", "the rows of a file have no key; remove 'key.format'"}
	}
	f.fromCSVFiles = name == CSV
	return f, nil
}

// csvFileDecoder reads each record of a CSV file by position or by name, as its key says.
type csvFileDecoder struct {
	byPosition, byName Decoder
}

func (f *Format) newCSVFileDecoder(schema Schema, log *slog.Logger) csvFileDecoder {
	asJSON := *f.Value
	asJSON.Name = JSON
	return csvFileDecoder{
		byPosition: f.newRecordDecoder(schema, log),
		byName:     (&Format{Value: &asJSON}).newRecordDecoder(schema, log),
	}
}

func (d csvFileDecoder) Decode(ctx context.Context, record *source.Record, from source.Partition, out *Rows) error {
	if string(record.Key) == ByName {
		return d.byName.Decode(ctx, record, from, out)
	}
	return d.byPosition.Decode(ctx, record, from, out)
}
