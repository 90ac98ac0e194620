// Package display writes result rows and job status for people and for other
// programs. What came from a message stays text: no cell can steer a terminal, or
// become a formula in a spreadsheet.
package display

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"pgweir/pgstate/status"
)

// Line returns text as one line that a terminal only shows: control characters
// become JSON's escapes.
func Line(text string) string { return escape(text, "") }

func escape(text, keep string) string {
	var out strings.Builder
	for _, r := range text {
		if (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// grid writes rows of cells in aligned columns.
func grid(w io.Writer, indent string, rows [][]string) error {
	buffered := bufio.NewWriter(w)
	aligned := tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = Line(cell)
		}
		fmt.Fprintln(aligned, indent+strings.Join(row, "\t"))
	}
	if err := aligned.Flush(); err != nil {
		return err
	}
	return buffered.Flush()
}

// spelt returns the headings and the rows, with each cell as spell has it.
func spelt(rows *status.Rows, null string, spell func(string, status.CellKind) string) [][]string {
	lines := make([][]string, 1, 1+len(rows.Cells))
	for _, heading := range rows.Headings {
		lines[0] = append(lines[0], spell(heading.Name, status.CellText))
	}
	for _, cells := range rows.Cells {
		line := make([]string, len(cells))
		for i, cell := range cells {
			line[i] = null
			if cell != nil {
				line[i] = spell(*cell, rows.Headings[i].Kind)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// Table writes rows in aligned columns.
func Table(w io.Writer, rows *status.Rows) error {
	return grid(w, "", spelt(rows, "NULL", func(cell string, _ status.CellKind) string { return cell }))
}

// CSV writes a header and rows. Text that a spreadsheet would run as a formula gets
// an apostrophe in front.
func CSV(w io.Writer, rows *status.Rows) error {
	return csv.NewWriter(w).WriteAll(spelt(rows, "", func(cell string, kind status.CellKind) string {
		cell = escape(cell, "\n\t")
		trimmed := strings.TrimSpace(cell)
		if kind == status.CellNumber || trimmed == "" || !strings.ContainsRune("=+-@", rune(trimmed[0])) {
			return cell
		}
		if _, err := strconv.ParseFloat(trimmed, 64); err == nil {
			return cell
		}
		return "'" + cell
	}))
}

// JSONLines writes an object for each row. With named, its first field is "_table".
func JSONLines(w io.Writer, rows *status.Rows, named bool) error {
	lines := spelt(rows, "null", func(cell string, kind status.CellKind) string {
		if kind != status.CellText && json.Valid([]byte(cell)) {
			return Line(cell)
		}
		return quote(cell)
	})
	out, opening := bufio.NewWriter(w), "{"
	if named {
		opening += `"_table":` + quote(rows.Name) + ","
	}
	for _, line := range lines[1:] {
		for i := range line {
			line[i] = lines[0][i] + ":" + line[i]
		}
		fmt.Fprintln(out, opening+strings.Join(line, ",")+"}")
	}
	return out.Flush()
}

var quoted = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`)

func quote(text string) string { return `"` + Line(quoted.Replace(text)) + `"` }

// JSON writes the status of jobs as an array.
func JSON(w io.Writer, jobs []status.Job) error {
	text, err := json.MarshalIndent(jobs, "", "  ")
	if err == nil {
		_, err = fmt.Fprintln(w, escape(string(text), "\n"))
	}
	return err
}
