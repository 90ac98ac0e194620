package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"pgweir/internal/format/datafile"
	"pgweir/internal/format/decode"
	"pgweir/internal/sql/value"
)

// open opens a file in the table's format. A Parquet file shows itself by its content.
func (f *Files) open(ctx context.Context, path string) (*datafile.Reader, error) {
	switch f.Format.Name {
	case decode.CSV:
		return f.openCSV(ctx, path)
	case decode.Raw:
		return datafile.Open(ctx, path, datafile.Lines)
	}
	return datafile.Open(ctx, path, datafile.JSON)
}

// openCSV reads a file whose header names the columns by name, as a spreadsheet's table is read.
// It reads any other by position, as Flink does, and skips a header that doesn't contradict that.
func (f *Files) openCSV(ctx context.Context, path string) (*datafile.Reader, error) {
	table, notTable := f.openTable(ctx, path)
	if notTable == nil {
		return table, nil
	}
	first, err := f.firstRecord(ctx, path)
	if err != nil {
		return nil, err
	}
	cells := strings.Split(first, f.Format.CSV.Delimiter)
	named, inPlace := f.matchHeader(cells)
	isHeader := named > 0 && 2*named >= len(f.Columns)
	if isHeader && inPlace == named && len(cells) == len(f.Columns) {
		return f.openRecords(ctx, path, first)
	}
	// With the wrong delimiter, a header is still a header.
	named, _ = f.matchHeader(strings.FieldsFunc(first, func(r rune) bool { return strings.ContainsRune(",;|\t", r) }))
	if isHeader || named > 0 && 2*named >= len(f.Columns) {
		return nil, notTable
	}
	return f.openRecords(ctx, path, "")
}

func (f *Files) firstRecord(ctx context.Context, path string) (string, error) {
	file, err := f.openRecords(ctx, path, "")
	if err != nil {
		return "", err
	}
	defer file.Close()
	row, err := file.Next()
	if errors.Is(err, io.EOF) {
		return "", nil
	}
	return string(row.Message), err
}

// matchHeader counts the table's columns that some cells name, and those named at their own position.
func (f *Files) matchHeader(cells []string) (named, inPlace int) {
	for place, column := range f.Columns {
		found := slices.IndexFunc(cells, func(cell string) bool {
			return datafile.Names(strings.Trim(cell, " "+f.Format.CSV.Quote), column)
		})
		if found >= 0 {
			named++
		}
		if found == place {
			inPlace++
		}
	}
	return named, inPlace
}

// openRecords opens a file of CSV records, leaving out those that equal the header.
func (f *Files) openRecords(ctx context.Context, path, header string) (*datafile.Reader, error) {
	file, err := datafile.Open(ctx, path, datafile.Lines)
	if err != nil {
		return nil, err
	}
	options := f.Format.CSV
	file.SplitRecords(datafile.Dialect{
		Delimiter: options.Delimiter, Quote: options.Quote, Escape: options.Escape, Comments: options.Comments, Header: header,
	})
	return file, nil
}

// openTable opens a file whose header names every column of the table.
func (f *Files) openTable(ctx context.Context, path string) (*datafile.Reader, error) {
	options := f.Format.CSV
	hasNested := slices.ContainsFunc(f.Format.Fields, func(field value.Field) bool { return field.Type.IsNested() })
	if options.Quote != `"` || options.Escape != "" || options.Null != nil || options.Comments || f.Format.Lenient || hasNested {
		return nil, fmt.Errorf("%s: its header has other columns than the table, or has them in another order; "+
			"with a nested column, or a 'csv.' option for quotes, escapes, comments, NULL or parse errors, declare the file's columns in the file's order", path)
	}
	table, err := datafile.Open(ctx, path, datafile.Table)
	if err != nil {
		return nil, err
	}
	table.Expect(f.Columns)
	var typed []string
	for _, field := range f.Format.Fields {
		if !field.Type.IsText() {
			typed = append(typed, field.Name)
		}
	}
	table.RespellOnly(typed)
	headings := table.Headings()
	for _, column := range f.Columns {
		if !slices.ContainsFunc(headings, func(heading string) bool { return strings.EqualFold(heading, column) }) {
			missing := fmt.Errorf("%s: its header has no column %s, but %.400q", path, column, strings.Join(headings, ", "))
			return nil, errors.Join(missing, table.Close())
		}
	}
	return table, nil
}
