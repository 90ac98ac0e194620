package cdc

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"pgweir/internal/sql/value"
)

// jsonEncoder appends as JSON a value that Postgres has given as text. Times and decimals
// stay strings, which leaves no doubt about their unit or scale.
type jsonEncoder func(dst, text []byte) []byte

// newJSONEncoder returns the encoder for a column that is to be read as some type.
func newJSONEncoder(c *column, as value.Type) jsonEncoder {
	if c.Array && !as.IsNested() {
		return appendString
	}
	encode := appendString
	switch {
	case c.Output == "int2out", c.Output == "int4out", c.Output == "int8out":
		encode = appendVerbatim
	case isJSON(c.Output) && !c.Array && as.IsNested():
		encode = appendVerbatim
	case c.Output == "boolout":
		encode = appendBool
	case c.Output == "byteaout" && as.Kind != value.KindString:
		encode = appendBytes
	}
	if c.Array {
		return arrayOf(encode)
	}
	return encode
}

func appendVerbatim(dst, text []byte) []byte { return append(dst, text...) }

func appendBool(dst, text []byte) []byte { return strconv.AppendBool(dst, string(text) == "t") }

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

// arrayOf returns an encoder for arrays of any number of dimensions.
func arrayOf(encodeElement jsonEncoder) jsonEncoder {
	types := pgtype.NewMap()
	return func(dst, text []byte) []byte {
		var array pgtype.Array[*string]
		err := types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, text, &array)
		if err != nil {
			return appendString(dst, text) // the decoder sets the record aside, with the text in the reason
		}
		return appendArray(dst, array.Elements, array.Dims, encodeElement)
	}
}

// appendArray nests elements, which are listed row by row. Without dimensions there is just one.
func appendArray(dst []byte, elements []*string, dimensions []pgtype.ArrayDimension, encode jsonEncoder) []byte {
	switch {
	case len(elements) == 0:
		return append(dst, "[]"...)
	case len(dimensions) == 0 && elements[0] == nil:
		return append(dst, "null"...)
	case len(dimensions) == 0:
		return encode(dst, []byte(*elements[0]))
	}
	separator := byte('[')
	for item := range slices.Chunk(elements, len(elements)/int(dimensions[0].Length)) {
		dst = appendArray(append(dst, separator), item, dimensions[1:], encode)
		separator = ','
	}
	return append(dst, ']')
}
