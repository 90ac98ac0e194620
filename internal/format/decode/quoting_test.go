package decode

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"

	"pgweir/internal/source"
	"pgweir/internal/sql/value"
)

var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// Every value in these messages holds 7391 or true, and is read into each type.
func TestErrorsQuoteEveryValueAndNameTheField(t *testing.T) {
	messages := map[string][]string{}
	for _, v := range []string{
		`"a\"7391"`, `"7391\u0000"`, "7391", "7391739173917391739", "7391.5e300", "true", `{"7391":7391}`, `["a7391"]`, "07391", `"7391`, `"\7391"`, "7391x",
	} {
		messages[JSON] = append(messages[JSON], `{"v":`+v+`}`, v)
		messages[Debezium] = append(messages[Debezium], `{"op":"c","after":{"v":`+v+`}}`, `{"op":`+v+`}`, `{"op":"c","after":{},"schema":`+v+`}`)
		messages[CSV] = append(messages[CSV], v, v+","+v)
		messages[Raw] = append(messages[Raw], v)
		messages[Avro] = append(messages[Avro], v)
	}
	var schemas []string
	for written, v := range map[string]any{`"long"`: int64(7391739173917391739), `"double"`: 7.391e300, `"string"`: "a7391", `"boolean"`: true} {
		schemas = append(schemas, `{"type":"record","name":"r","fields":[{"name":"v","type":`+written+`}]}`)
		message, err := avro.MustParse(schemas[len(schemas)-1]).AppendEncode([]byte{0, 0, 0, 0, byte(len(schemas))}, map[string]any{"v": v})
		require.NoError(t, err)
		messages[Avro] = append(messages[Avro], string(message))
	}
	registry := serveSchemas(t, schemas...)

	for format, list := range messages {
		options := settings{"format": format}
		if format == Avro {
			options = registry
		}
		faults := 0
		for _, to := range []value.Type{
			value.BooleanType, value.TinyIntType, value.DecimalType(3, 0), value.DoubleType, value.StringType, value.BytesType,
			value.DateType, value.TimeType(3), value.TimestampType(3), value.ArrayType(value.TinyIntType),
		} {
			if _, err := NewFormat(options, []value.Field{field("v", to)}); err != nil {
				continue // raw holds few types
			}
			table := newTable(t, options, field("v", to))
			for _, message := range list {
				reason := fmt.Sprint(table.decode(&source.Record{Value: []byte(message)}))
				for _, fault := range table.rows.Faults {
					faults++
					reason = fault.Err.Error()
					require.Contains(t, quotedText.ReplaceAllString(reason, ""), "field v")
				}
				require.NotRegexp(t, `739|7\.39|true[^)]|"`, quotedText.ReplaceAllString(reason, ""), reason)
			}
		}
		require.NotZero(t, faults, format)
	}
}
