package datafile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"pgweir/internal/sql/value"
)

// The sample, from which the header and each column's spelling are told, is
// the first so many rows, or fewer if they are long.
const (
	sampleRows  = 2000
	sampleBytes = 2 << 20
)

// table reads CSV and its kin.
type table struct {
	csv     *csvReader
	ahead   []csvRow // read but not yet returned
	err     error    // what next returns once ahead is used up
	header  []string
	columns []*column
}

// csvRow is a row that isn't empty.
type csvRow struct {
	line  int
	cells []string // trimmed
}

func (r csvRow) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// filled returns how many cells aren't empty, and the width up to the last of them.
func (r csvRow) filled() (count, width int) {
	for i, cell := range r.cells {
		if cell != "" {
			count++
			width = i + 1
		}
	}
	return count, width
}

var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([^\r\n"])"? *[\r\n]`)

func newTable(in *bufio.Reader) (*table, error) {
	t := &table{}
	head, err := in.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return t, err
	}
	separator := likeliestSeparator(head)
	if match := separatorLine.FindSubmatch(head); match != nil {
		separator, _ = utf8.DecodeRune(match[1])
		_, _ = in.Discard(len(match[0]) - 1) // it is buffered; its line end stays, to be counted
	}
	t.csv = newCSV(in, separator)
	for len(t.ahead) < sampleRows && t.csv.lines.offset < sampleBytes && t.err == nil {
		t.readAhead()
	}
	if !errors.Is(t.err, io.EOF) && t.err != nil {
		return t, t.err
	}
	if err := t.readHeader(); err != nil {
		return t, err
	}
	return t, t.study(separator)
}

// readAhead adds the next row that isn't empty, or else sets err.
func (t *table) readAhead() {
	for t.err == nil {
		r, err := t.csv.read()
		if err != nil {
			t.err = err
			return
		}
		for i, cell := range r.cells {
			if !utf8.ValidString(cell) || len(t.columns)+len(t.ahead) == 0 && strings.Contains(cell, "\x00") {
				t.err = fmt.Errorf("line %d: %s is not UTF-8 text; save the file as CSV UTF-8", r.line, quote(cell))
				return
			}
			r.cells[i] = norm.NFC.String(strings.TrimFunc(cell, isBlank))
		}
		if count, _ := r.filled(); count > 0 && !t.repeatsHeader(r) {
			t.ahead = append(t.ahead, r)
			return
		}
	}
}

// isBlank reports whether a character is white space, or one that editors leave unseen:
// a zero-width space, the byte-order mark of a file that was appended, or DOS' end of file.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' || r == '\x1a' }

// repeatsHeader reports whether a row is the header again, as in files that have been joined.
func (t *table) repeatsHeader(r csvRow) bool {
	return len(t.header) > 1 && slices.Equal(r.cells, t.header)
}

func quote(text string) string { return value.Describe(value.StringType, value.String(text)) }

// readHeader takes the first row that spans the table as its header. The
// sparse rows above it are titles.
func (t *table) readHeader() error {
	if len(t.ahead) == 0 {
		return errors.New("the file holds no header and no rows")
	}
	widths := make([]int, len(t.ahead))
	for i, r := range t.ahead {
		_, widths[i] = r.filled()
	}
	slices.Sort(widths)
	width := widths[len(widths)*3/4] // rows can end in empty cells, and a stray one can be too long
	at := slices.IndexFunc(t.ahead, func(r csvRow) bool {
		count, _ := r.filled()
		return 2*count > width || count == 1 && width == 2 && len(r.cells) > 1 && r.cells[0] == ""
	})
	header := t.ahead[max(at, 0)]
	for _, r := range t.ahead[:max(at, 0)+1] {
		count, _ := r.filled()
		if i := slices.IndexFunc(r.cells, isValue); i >= 0 && (r.line == header.line || count > 2) {
			return fmt.Errorf("line %d should name the columns, but holds the value %s; begin the file with one line of names, with the rows' separator",
				r.line, quote(r.cells[i]))
		}
	}
	if at > 0 && !isTitle(t.ahead[at-1], header, t.ahead[at+1:]) {
		return fmt.Errorf("line %d has more fields than line %d; if that is a title, delete it; if it is the header, put values that hold %q in quotes",
			header.line, t.ahead[at-1].line, t.csv.separator)
	}
	t.header = header.cells
	t.ahead = slices.DeleteFunc(t.ahead[max(at, 0)+1:], t.repeatsHeader)
	_, named := header.filled()
	for i, name := range header.cells[:named] {
		if name != "" && slices.Index(header.cells, name) < i {
			return fmt.Errorf("line %d names the column %s twice; rename one", header.line, quote(name))
		}
		if name == "" && i == 0 {
			name = "index" // pandas and R leave their row labels unnamed
		}
		t.columns = append(t.columns, &column{name: name, key: jsonKey(name)})
	}
	return nil
}

// isTitle tells a title from a header that is too short for its rows: it is
// set off or padded, or the row of names after it is followed by values.
func isTitle(title, header csvRow, rows []csvRow) bool {
	return header.line > title.line+1 || len(title.cells) >= len(header.cells) || len(rows) > 0 && slices.ContainsFunc(rows[0].cells, isValue)
}

var wordGaps = strings.NewReplacer(" ", "", "_", "", "-", "", "\u00a0", "", "\n", "")

// Names reports whether a heading spells a field's name, perhaps in another case or as words.
func Names(heading, field string) bool {
	return strings.EqualFold(wordGaps.Replace(heading), wordGaps.Replace(field))
}

func (t *table) rename(fields []string) {
	for _, field := range fields {
		if slices.ContainsFunc(t.columns, func(c *column) bool { return strings.EqualFold(c.name, field) }) {
			continue
		}
		i := slices.IndexFunc(t.columns, func(c *column) bool {
			return c.name != "" && !slices.Contains(fields, c.name) && Names(c.name, field)
		})
		if i >= 0 {
			t.columns[i].name = field
			t.columns[i].key = jsonKey(field)
		}
	}
}

func jsonKey(name string) []byte { return append(appendString(nil, name), ':') }

func appendString(dst []byte, text string) []byte {
	return value.AppendJSON(dst, value.StringType, value.String(text))
}

// study learns from the sample how each column spells its numbers and dates.
func (t *table) study(separator rune) error {
	var marks []byte
	var orders []dateOrder
	for i, c := range t.columns {
		if err := c.study(t.ahead, i); err != nil {
			return err
		}
		if c.decimalMark != 0 && !slices.Contains(marks, c.decimalMark) {
			marks = append(marks, c.decimalMark)
		}
		if c.order != 0 && !slices.Contains(orders, c.order) {
			orders = append(orders, c.order)
		}
	}
	for _, c := range t.columns {
		// A column that shows nothing itself follows the others, if they agree.
		c.plainPoint = separator != ';' && !slices.Contains(marks, ',')
		if len(marks) == 1 {
			c.fileDecimalMark = marks[0]
		}
		if len(orders) == 1 {
			c.order = orders[0]
		}
	}
	return t.checkUnits()
}

var missingWords = regexp.MustCompile(`^(?i)(|-+|\?|#.*|n/?a|na[nt]|null|none|\\N|[+-]?inf(inity)?)$`)

// checkUnits refuses a first row that has words in place of every number and date.
func (t *table) checkUnits() error {
	if len(t.ahead) < 3 || slices.ContainsFunc(t.ahead[0].cells, isValue) {
		return nil
	}
	for i, c := range t.columns {
		if cell := t.ahead[0].cell(i); c.mostlyValues && c.wordCells == 1 && !missingWords.MatchString(cell) {
			return fmt.Errorf("line %d has %s in the column %s and no number or date at all; if it holds units or a second header, delete it",
				t.ahead[0].line, quote(cell), c.name)
		}
	}
	return nil
}

var totalWord = regexp.MustCompile(`^(?i)((grand )?totals?|sum|summe|gesamt):?$`)

// checkTotals refuses a last row that sums up the others.
func (t *table) checkTotals(r csvRow) error {
	i := slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" })
	count, _ := r.filled()
	if i >= len(t.columns) || !totalWord.MatchString(r.cells[i]) {
		return nil
	}
	// In a column of words it may be data: if others have it too, or it is in lower case in a full row.
	if c := t.columns[i]; !c.mostlyValues && (c.totalCells > 1 || count == len(t.columns) && r.cells[i] == strings.ToLower(r.cells[i])) {
		return nil
	}
	return fmt.Errorf("line %d begins with %s and seems to sum up the rows above it; delete it", r.line, quote(r.cells[i]))
}

func (t *table) next() (Row, error) {
	if len(t.ahead) < 2 {
		t.readAhead()
	}
	if len(t.ahead) == 0 {
		return Row{}, t.err
	}
	r := t.ahead[0]
	t.ahead = t.ahead[1:]
	if len(t.ahead) == 0 {
		if err := t.checkTotals(r); err != nil {
			return Row{}, err
		}
	}
	if _, width := r.filled(); len(r.cells) < len(t.columns) || width > len(t.columns) {
		return Row{}, fmt.Errorf("line %d: the header names %d fields, but this line has %d; complete or delete it, and put a value that holds %q in quotes",
			r.line, len(t.columns), len(r.cells), t.csv.separator)
	}
	message := append(make([]byte, 0, 32*len(t.columns)), '{')
	for i, c := range t.columns {
		if c.name == "" {
			if r.cells[i] != "" {
				return Row{}, fmt.Errorf("line %d has %s in column %d, which has no name; give it one in the header", r.line, quote(r.cells[i]), i+1)
			}
			continue
		}
		var err error
		message, err = c.appendCell(append(message, c.key...), r.cells[i])
		if err != nil {
			return Row{}, c.refuse(r.line, r.cells[i], err)
		}
		message = append(message, ',')
	}
	message[len(message)-1] = '}'
	return Row{Line: r.line, Message: message}, nil
}
