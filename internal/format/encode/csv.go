package encode

import (
	"bytes"
	"context"
	"strings"

	"pgweir/internal/format/decode"
	"pgweir/internal/sql/value"
)

// csvWriter writes a row as one line, without a line break.
type csvWriter struct {
	decode.CSVOptions
	fields []value.Field
	cell   []byte
}

func (w *csvWriter) write(_ context.Context, dst []byte, fields []value.Value) (_ []byte, err error) {
	for i, v := range fields {
		if i > 0 {
			dst = append(dst, w.Delimiter...)
		}
		if v.IsNull() {
			dst = w.appendNull(dst)
			continue
		}
		field := w.fields[i]
		w.cell, err = w.appendCell(w.cell[:0], field, v)
		if err != nil {
			return nil, err
		}
		dst, err = w.appendQuoted(dst, string(w.cell), field.Name)
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func (w *csvWriter) appendNull(dst []byte) []byte {
	if w.Null == nil {
		return dst
	}
	return append(dst, *w.Null...)
}

func (w *csvWriter) appendCell(dst []byte, field value.Field, v value.Value) ([]byte, error) {
	if !field.Type.IsNested() {
		return w.appendScalar(dst, field.Type, v), nil
	}
	for i, item := range v.List() {
		if i > 0 {
			dst = append(dst, w.ItemDelimiter...)
		}
		start := len(dst)
		dst = w.appendScalar(dst, field.Type.Item(i), item)
		if bytes.Contains(dst[start:], []byte(w.ItemDelimiter)) {
			return nil, unwritable("an item of %s holds %q, which separates the items; choose another 'csv.array-element-delimiter'", field.Name, w.ItemDelimiter)
		}
	}
	return dst, nil
}

func (w *csvWriter) appendScalar(dst []byte, t value.Type, v value.Value) []byte {
	switch {
	case v.IsNull():
		return w.appendNull(dst)
	case t.Kind == value.KindString:
		return append(dst, v.Text()...)
	case t.Kind == value.KindDecimal:
		return appendDecimal(dst, t, v, w.Scientific)
	}
	start := len(dst)
	dst = value.AppendJSON(dst, t, v)
	return append(dst[:start], bytes.Trim(dst[start:], `"`)...)
}

// appendQuoted quotes text that would otherwise be read as something else.
func (w *csvWriter) appendQuoted(dst []byte, text, column string) ([]byte, error) {
	ambiguous := strings.ContainsAny(text, "\r\n"+w.Delimiter+w.Quote+w.Escape) ||
		w.Null != nil && text == *w.Null || w.Comments && strings.HasPrefix(strings.TrimLeft(text, " "), "#") || strings.HasPrefix(text, "\ufeff")
	switch {
	case w.Quote != "" && (ambiguous || strings.Contains(text, " ")):
		text = strings.ReplaceAll(text, w.Quote, w.Quote+w.Quote)
		if w.Escape != "" {
			text = strings.ReplaceAll(text, w.Escape, w.Escape+w.Escape)
		}
		return append(append(append(dst, w.Quote...), text...), w.Quote...), nil
	case !ambiguous:
		return append(dst, text...), nil
	case w.Escape != "" && (w.Null == nil || text != *w.Null):
		for i, r := range text {
			if strings.ContainsRune("\r\n"+w.Delimiter+w.Escape, r) || i == 0 && strings.ContainsRune(" #\ufeff", r) {
				dst = append(dst, w.Escape...)
			}
			dst = append(dst, string(r)...)
		}
		return dst, nil
	}
	return nil, unwritable("%s is %s, which CSV can't hold without quotes; remove 'csv.disable-quote-character'",
		column, value.Describe(value.StringType, value.String(text)))
}
