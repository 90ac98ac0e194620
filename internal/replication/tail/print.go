package tail

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"pgweir/internal/display"
	"pgweir/pgstate/status"
)

// Printer prints some JSON Lines, each a change to a row of one result table.
type Printer func(lines []byte) error

// Lines returns a printer of JSON Lines.
func Lines(w io.Writer) Printer {
	return func(lines []byte) error {
		var out strings.Builder
		for line := range bytes.Lines(lines) {
			out.WriteString(display.Line(strings.TrimSuffix(string(line), "\n")) + "\n")
		}
		_, err := io.WriteString(w, out.String())
		return err
	}
}

// Table returns a printer that makes a table of each call's lines.
func Table(w io.Writer) Printer {
	return func(lines []byte) error {
		var rows status.Rows
		for line := range bytes.Lines(lines) {
			headings, cells, err := tableRow(line)
			if err != nil {
				return fmt.Errorf("read a result row: %w", err)
			}
			rows.Headings = headings
			rows.Cells = append(rows.Cells, cells)
		}
		if _, err := fmt.Fprintln(w); err != nil {
			return err
		}
		return display.Table(w, &rows)
	}
}

// tableRow makes a printed row of a line. Its first column is headed by the table's name and
// holds the kind of change. The result row's columns follow in their order.
func tableRow(line []byte) (headings []status.Heading, cells []*string, err error) {
	var change struct {
		Change, Table string
		Row           json.RawMessage
	}
	if err := json.Unmarshal(line, &change); err != nil {
		return nil, nil, err
	}
	headings = []status.Heading{{Name: change.Table}}
	cells = []*string{&change.Change}
	row := json.NewDecoder(bytes.NewReader(change.Row))
	_, err = row.Token() // the opening brace
	for err == nil && row.More() {
		var name json.Token
		var raw json.RawMessage
		name, err = row.Token()
		if err == nil {
			err = row.Decode(&raw)
		}
		var cell *string
		if json.Unmarshal(raw, &cell) != nil { // neither a string nor null
			cell = new(string(raw))
		}
		headings = append(headings, status.Heading{Name: fmt.Sprint(name)})
		cells = append(cells, cell)
	}
	return headings, cells, err
}
