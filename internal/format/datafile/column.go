package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"pgweir/internal/sql/value"
)

// column turns a table column's cells into JSON. Only a column of mostly numbers
// or dates is respelt, and only where its own cells or the file's show how.
type column struct {
	name         string
	key          []byte // the name as JSON, with its colon
	mostlyValues bool   // most of the sample is numbers and dates, or it is empty
	wordCells    int    // the sample's other cells
	totalCells   int    // those of them that say "total"

	decimalMark     byte // the decimal mark that its cells have shown, or 0
	fileDecimalMark byte // the one that other columns have shown, or 0
	plainPoint      bool // nothing suggests that the file has decimal commas
	order           dateOrder
	hasTimes        bool // its dates have times, so one without is at midnight

	keepsSpelling bool   // its cells are text, whatever they look like
	respelt       string // says how the first cell that changed did so
}

// isValue reports whether a cell is a number or a date in any spelling.
func isValue(cell string) bool {
	_, number := readNumber(cell)
	_, date := readDate(cell)
	return number || date
}

var (
	dateName   = regexp.MustCompile(`(?i:(^|[^a-z])(date|datetime|timestamp|day)$)|[a-z]Date$`)
	numberList = regexp.MustCompile(`^\d+([,.]\d+)+$`)
	// A spreadsheet saves a whole number of 12 digits or more with only its first
	// few, which ruins an epoch or an id.
	roundedWhole = regexp.MustCompile(`^[1-9]([.,]\d{1,5})?E\+1[1-8]$`)
	exactName    = regexp.MustCompile(`(?i:time|date|epoch|millis|(^|[^a-z])(id|key|ts|ms|at)$)|[a-z](Id|ID|Key|Ts|Ms|At)$`)
)

// isNaN reports whether a cell is what pandas and NumPy write for a missing number or time.
func isNaN(cell string) bool { return cell == "NaN" || cell == "nan" || cell == "NaT" }

// The serial numbers that spreadsheets give to the days from 1990 to 2059.
const firstSerial, lastSerial = 32874, 58440

// study learns how the column spells its values from cell i of each row in the sample.
func (c *column) study(sample []csvRow, i int) error {
	values := 0
	serials := 0
	lists := false
	for _, r := range sample {
		cell := r.cell(i)
		if n, ok := readNumber(cell); ok {
			values++
			c.decimalMark = cmp.Or(c.decimalMark, n.decimalMark())
			if f, err := strconv.ParseFloat(cmp.Or(n.withComma, n.withPoint), 64); err == nil && firstSerial <= f && f < lastSerial {
				serials++
			}
		} else if d, ok := readDate(cell); ok {
			values++
			c.order = cmp.Or(c.order, d.order())
			c.hasTimes = c.hasTimes || d.clock != "" && !hasOffset(cell)
		} else if cell != "" && !isNaN(cell) {
			c.wordCells++
			lists = lists || numberList.MatchString(cell)
			if totalWord.MatchString(cell) {
				c.totalCells++
			}
		}
	}
	// Beside 1,2,3 or 1.2.3, the cell 1,2 is a list or a version too.
	c.mostlyValues = values >= c.wordCells && !lists
	if !c.mostlyValues {
		c.decimalMark = 0
		c.order = 0
	}
	if serials > 0 && serials == values && c.wordCells == 0 && dateName.MatchString(c.name) {
		for _, r := range sample {
			if r.cell(i) != "" {
				return c.refuse(r.line, r.cell(i), errors.New("seems to be a spreadsheet's serial number for a date; format the column as yyyy-mm-dd hh:mm:ss and save it again"))
			}
		}
	}
	return nil
}

func (c *column) refuse(line int, cell string, problem error) error {
	return fmt.Errorf("line %d: %s in the column %s %w", line, quote(cell), c.name, problem)
}

func (c *column) appendCell(dst []byte, cell string) ([]byte, error) {
	if cell == "" || c.mostlyValues && isNaN(cell) {
		return append(dst, "null"...), nil
	}
	if c.keepsSpelling {
		return appendString(dst, cell), nil
	}
	if strings.Contains(cell, "E+") && roundedWhole.MatchString(cell) && exactName.MatchString(c.name) {
		return dst, errors.New("seems to be a long number that a spreadsheet has rounded; use the original file, or format the column as a number without decimals and save it again")
	}
	if n, ok := readNumber(cell); ok && c.mostlyValues {
		text, err := c.respellNumber(n)
		return append(dst, c.noteRespelling(cell, text)...), err
	}
	if isJSONNumber(cell) {
		return append(dst, cell...), nil
	}
	if d, ok := readDate(cell); ok && c.mostlyValues && !hasOffset(cell) {
		text, err := c.respellDate(d)
		return appendString(dst, c.noteRespelling(cell, text)), err
	}
	return appendString(dst, cell), nil
}

// noteRespelling returns a cell's new text, and remembers the first that differs.
func (c *column) noteRespelling(cell, text string) string {
	if c.respelt == "" && text != cell {
		c.respelt = quote(cell) + " as " + quote(text)
	}
	return text
}

// hasOffset reports whether a cell is an ISO 8601 instant. That is sent as it is:
// a job's pattern for it would read no other spelling.
func hasOffset(cell string) bool {
	_, _, offset, ok := value.ParseTimestamp(cell)
	return ok && offset
}

// number is what a cell means with a decimal point and with a decimal comma,
// each as a JSON number or "".
type number struct{ withPoint, withComma string }

// decimalMark returns the decimal mark that the number shows, or 0.
func (n number) decimalMark() byte {
	switch {
	case n.withComma == "":
		return '.'
	case n.withPoint == "":
		return ','
	}
	return 0
}

var (
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)
	// Groups of thousands. Without a fraction, plain spaces could be a phone
	// number's, and three points an IP address's.
	groupedPoint = regexp.MustCompile(`^-?[1-9]\d{0,2}(([,'’\x{a0}\x{202f}]\d{3})+(\.\d+)?|( \d{3})+\.\d+)$`)
	groupedComma = regexp.MustCompile(`^-?[1-9]\d{0,2}((['’\x{a0}\x{202f}]\d{3})+(,\d+)?|([. ]\d{3})+,\d+|(\.\d{3}){1,2})$`)
	ungroupPoint = strings.NewReplacer(",", "", "'", "", "’", "", "\u00a0", "", "\u202f", "", " ", "")
	ungroupComma = strings.NewReplacer(".", "", "'", "", "’", "", "\u00a0", "", "\u202f", "", " ", "", ",", ".")
)

func isJSONNumber(cell string) bool { return jsonNumber.MatchString(cell) }

func readNumber(cell string) (n number, ok bool) {
	if rest, typographic := strings.CutPrefix(cell, "−"); typographic {
		cell = "-" + rest
	}
	switch digits := strings.TrimPrefix(cell, "-"); {
	case digits == "" || digits[0] < '0' || digits[0] > '9':
		return n, false
	case strings.Trim(digits, "0123456789") == "":
		return number{cell, cell}, digits[0] != '0' || len(digits) == 1
	}
	if isJSONNumber(cell) {
		n.withPoint = cell
	} else if groupedPoint.MatchString(cell) {
		n.withPoint = ungroupPoint.Replace(cell)
	}
	if swapped := strings.Replace(cell, ",", ".", 1); !strings.Contains(cell, ".") && isJSONNumber(swapped) {
		n.withComma = swapped
	} else if groupedComma.MatchString(cell) {
		n.withComma = ungroupComma.Replace(cell)
	}
	return n, n != number{}
}

func (c *column) respellNumber(n number) (string, error) {
	if n.withPoint == n.withComma {
		return n.withPoint, nil
	}
	c.decimalMark = cmp.Or(c.decimalMark, n.decimalMark(), c.fileDecimalMark)
	if c.decimalMark == 0 && c.plainPoint && strings.Contains(n.withPoint, ".") {
		c.decimalMark = '.'
	}
	switch {
	case c.decimalMark == 0:
		return "", fmt.Errorf("could be %s or %s; save the file with decimal points, commas between fields and no thousands separators", n.withPoint, n.withComma)
	case c.decimalMark == '.' && n.withPoint != "":
		return n.withPoint, nil
	case c.decimalMark == ',' && n.withComma != "":
		return n.withComma, nil
	}
	return "", fmt.Errorf("has another decimal mark than the %q of the rows above; use one throughout", c.decimalMark)
}
