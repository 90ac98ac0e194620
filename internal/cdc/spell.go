package cdc

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/replication"
	"pgweir/internal/value"
)

// speller appends as JSON a value that Postgres has spelt as text. Times and decimals
// stay strings, which leaves no doubt about their unit or scale.
type speller func(dst, text []byte) []byte

func spellerFor(c column) speller {
	spell := appendString
	switch {
	case c.Array && !c.declared.IsNested():
		return spell
	case c.Output == "int2out", c.Output == "int4out", c.Output == "int8out", isJSON(c.Output) && !c.Array && c.declared.IsNested():
		spell = func(dst, text []byte) []byte { return append(dst, text...) }
	case c.Output == "boolout":
		spell = func(dst, text []byte) []byte { return strconv.AppendBool(dst, string(text) == "t") }
	case c.Output == "byteaout" && c.declared.Kind != value.KindString:
		spell = appendBytes
	}
	if c.Array {
		return arrayOf(spell)
	}
	return spell
}

func isJSON(output string) bool { return output == "json_out" || output == "jsonb_out" }

func appendString(dst, text []byte) []byte {
	for _, c := range text {
		if c < ' ' || c == '"' || c == '\\' {
			return value.AppendJSON(dst, value.StringType, value.Bytes(text))
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}

func appendBytes(dst, text []byte) []byte {
	raw, _ := hex.AppendDecode(nil, bytes.TrimPrefix(text, []byte(`\x`))) // bytea_output is pinned to hex
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), raw), '"')
}

func arrayOf(spell speller) speller {
	types := pgtype.NewMap()
	var nest func(dst []byte, elements []*string, dimensions []pgtype.ArrayDimension) []byte
	nest = func(dst []byte, elements []*string, dimensions []pgtype.ArrayDimension) []byte {
		switch {
		case len(elements) == 0:
			return append(dst, "[]"...)
		case len(dimensions) == 0 && elements[0] == nil:
			return append(dst, "null"...)
		case len(dimensions) == 0:
			return spell(dst, []byte(*elements[0]))
		}
		size, separator := len(elements)/int(dimensions[0].Length), byte('[')
		for ; len(elements) > 0; elements, separator = elements[size:], ',' {
			dst = nest(append(dst, separator), elements[:size], dimensions[1:])
		}
		return append(dst, ']')
	}
	return func(dst, text []byte) []byte {
		var array pgtype.Array[*string]
		if types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, text, &array) != nil {
			return appendString(dst, text) // which the decoder sets aside, with the text in the reason
		}
		return nest(dst, array.Elements, array.Dims)
	}
}

// layout gives the column for each field of a row, or nil for one that is left out.
type layout []*column

// appendRow appends a member of an event that holds a row, or only its key.
func (l layout) appendRow(dst []byte, member string, row []replication.Field, whole bool) []byte {
	dst = append(append(dst, member...), '{')
	start := len(dst)
	for i, c := range l {
		if c == nil || row[i].Unchanged || !whole && !c.inKey {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if dst = append(dst, c.label...); row[i].Text == nil {
			dst = append(dst, "null"...)
		} else {
			dst = c.spell(dst, row[i].Text)
		}
	}
	return append(dst, '}')
}

// appendEnding appends what follows the rows in the events of one transaction. It says where
// they are from only if the job asks.
func (r *Reader) appendEnding(dst []byte, millis int64) []byte {
	if r.needs.metadata {
		dst = strconv.AppendInt(append(dst, `,"ts_ms":`...), millis, 10)
		dst = strconv.AppendInt(append(dst, `,"source":{"ts_ms":`...), millis, 10)
		dst = appendString(append(dst, `,"db":`...), []byte(r.slot.Database))
		dst = appendString(append(dst, `,"schema":`...), []byte(r.needs.Schema))
		dst = append(appendString(append(dst, `,"table":`...), []byte(r.needs.Table)), '}')
	}
	return append(dst, '}')
}
