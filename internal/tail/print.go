package tail

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

// Printer prints some JSON Lines, each a change to a result row.
type Printer func(lines []byte) error

// Lines returns a printer of JSON Lines.
func Lines(w io.Writer) Printer {
	return func(lines []byte) error {
		var out strings.Builder
		for line := range bytes.Lines(lines) {
			out.WriteString(escape(strings.TrimSuffix(string(line), "\n")) + "\n")
		}
		_, err := io.WriteString(w, out.String())
		return err
	}
}

// escape spells as in JSON each character that a terminal might act on.
func escape(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// Table returns a printer of aligned columns. Rows to come are unknown, so it prints
// the heading again whenever the result table is another or a column has to widen.
func Table(w io.Writer) Printer {
	const widest = 40 // a longer value overflows, and doesn't widen all later rows
	var shown []string
	widthsOf := map[string][]int{}
	return func(lines []byte) error {
		var headings, rows [][]string
		for line := range bytes.Lines(lines) {
			heading, cells, err := split(line)
			if err != nil {
				return fmt.Errorf("read a result row: %w", err)
			}
			headings, rows = append(headings, heading), append(rows, cells)
			widths := widthsOf[heading[0]]
			if len(widths) != len(cells) {
				widths = make([]int, len(cells))
				widthsOf[heading[0]] = widths
			}
			for i, cell := range cells[:len(cells)-1] { // the last is not padded
				if width := max(twwidth.Width(heading[i]), min(twwidth.Width(cell), widest)); width > widths[i] {
					widths[i], shown = width, nil
				}
			}
		}
		var out strings.Builder
		for i, heading := range headings {
			if !slices.Equal(heading, shown) {
				shown = heading
				out.WriteString("\n" + align(heading, widthsOf[heading[0]]))
			}
			out.WriteString(align(rows[i], widthsOf[heading[0]]))
		}
		_, err := io.WriteString(w, out.String())
		return err
	}
}

func align(cells []string, widths []int) string {
	var line strings.Builder
	for i, cell := range cells {
		line.WriteString(cell)
		if i < min(len(cells), len(widths))-1 {
			line.WriteString(strings.Repeat(" ", 2+max(widths[i]-twwidth.Width(cell), 0)))
		}
	}
	return line.String() + "\n"
}

// split returns the table's name and its columns', and the change and the values, in order.
func split(line []byte) (heading, cells []string, err error) {
	var change struct {
		Change, Table string
		Row           json.RawMessage
	}
	if err := json.Unmarshal(line, &change); err != nil {
		return nil, nil, err
	}
	heading, cells = []string{escape(change.Table)}, []string{escape(change.Change)}
	row := json.NewDecoder(bytes.NewReader(change.Row))
	for _, err = row.Token(); err == nil && row.More(); {
		var name json.Token
		var raw json.RawMessage
		if name, err = row.Token(); err == nil {
			err = row.Decode(&raw)
		}
		text := "NULL"
		if json.Unmarshal(raw, &text) != nil { // null leaves it as it is
			text = string(raw)
		}
		heading, cells = append(heading, escape(fmt.Sprint(name))), append(cells, escape(text))
	}
	return heading, cells, err
}
