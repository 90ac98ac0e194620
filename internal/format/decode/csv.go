package decode

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pgweir/internal/sql/value"
)

// CSVOptions are the options of the csv format. An empty Quote or Escape is switched off.
type CSVOptions struct {
	Delimiter, Quote, Escape string
	ItemDelimiter            string  // between the items of an ARRAY or a ROW
	Null                     *string // the text that stands for NULL
	Comments                 bool    // lines that begin with # are skipped
	Scientific               bool    // write-bigdecimal-in-scientific-notation
}

func (p *Part) configureCSV(o *options) {
	p.Lenient = o.flag("ignore-parse-errors")
	c := CSVOptions{
		Delimiter:     o.character("field-delimiter", ","),
		Quote:         o.character("quote-character", `"`),
		Escape:        o.character("escape-character", ""),
		ItemDelimiter: o.character("array-element-delimiter", ";"),
		Comments:      o.flag("allow-comments"),
		Scientific:    o.choice("write-bigdecimal-in-scientific-notation", "true", "false") == "true",
	}
	if _, text, found := o.lookup("null-literal"); found {
		c.Null = &text
	}
	if o.flag("disable-quote-character") {
		if key, _, found := o.lookup("quote-character"); found {
			o.fail(key, "'%s' and 'disable-quote-character' contradict each other; keep one", key)
		}
		c.Quote = ""
	}
	if c.Escape == c.Quote {
		c.Escape = "" // a doubled quote is always read
	}
	if c.Delimiter == c.Quote || c.Delimiter == c.Escape {
		key, _, _ := o.lookup("field-delimiter")
		o.fail(key, "'%s' must differ from the quote and the escape character", key)
	}
	p.CSV = c
	p.checkTypes(o, func(t value.Type, depth int) bool { return t.Kind != value.KindMap && (depth == 0 || !t.IsNested()) })
}

func (c CSVOptions) describe() string {
	text := fmt.Sprintf("delimiter %q, quote %q, escape %q, item delimiter %q", c.Delimiter, c.Quote, c.Escape, c.ItemDelimiter)
	if c.Null != nil {
		text += fmt.Sprintf(", null %q", *c.Null)
	}
	if c.Comments {
		text += ", comments"
	}
	return text
}

// csvReader reads a row from each line of a message. It does its own splitting,
// as encoding/csv allocates and has neither another quote nor an escape character.
type csvReader struct {
	CSVOptions
	collector
	targets []*target // by position; nil where a field is not read
	special [256]bool // the bytes at which plain text can end
}

func newCSV(p *Part, targets []target) *csvReader {
	r := &csvReader{CSVOptions: p.CSV, collector: collector{lenient: p.Lenient}, targets: make([]*target, len(p.Fields))}
	for i := range targets {
		r.targets[slices.Index(fieldNames(p.Fields), targets[i].name)] = &targets[i]
	}
	for _, mark := range []string{r.Delimiter, r.Quote, r.Escape, "\n", "\r"} {
		if mark != "" {
			r.special[mark[0]] = true
		}
	}
	return r
}

func (r *csvReader) decode(_ context.Context, message []byte, out *Rows) error {
	r.start(out.Arena)
	rest := strings.TrimPrefix(asString(message), "\ufeff")
	first := out.Len()
	if strings.Trim(rest, "\r\n") == "" {
		if len(r.targets) != 1 {
			return malformed("the message is empty")
		}
		return r.addRow(new(""), out)
	}
	for {
		rest = strings.TrimLeft(rest, "\r\n")
		if rest == "" {
			return nil
		}
		if r.Comments && strings.HasPrefix(strings.TrimLeft(rest, " "), "#") {
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		}
		if err := out.checkRoom(first); err != nil {
			return err
		}
		if err := r.addRow(&rest, out); err != nil {
			return err
		}
	}
}

// addRow reads one line off the front of rest.
func (r *csvReader) addRow(rest *string, out *Rows) error {
	row := out.Add(1)
	count := 0
	for more := true; more; count++ {
		text, quoted, err := r.field(rest)
		if err != nil {
			return err
		}
		*rest, more = strings.CutPrefix(*rest, r.Delimiter)
		if count >= len(r.targets) || r.targets[count] == nil || !quoted && r.isNull(text) {
			continue
		}
		t := r.targets[count]
		if !quoted && t.IsNumeric() && (text == "NaN" || text == "nan") { // missing, as pandas and NumPy write it
			continue
		}
		row[t.place], err = r.convert(t, text)
		if r.count > maxValues {
			return errTooManyValues
		} else if err != nil && !r.lenient {
			out.fault(t.place, err)
		}
	}
	if count > len(r.targets) || count < len(r.targets) && !r.lenient {
		return malformed("the CSV row has %d fields between '%s', but the table has %d", count, strings.Trim(strconv.Quote(r.Delimiter), `"`), len(r.targets))
	}
	return nil
}

func (r *csvReader) isNull(text string) bool { return r.Null != nil && text == *r.Null }

func (r *csvReader) endsField(s string) bool {
	return s == "" || s[0] == '\n' || s[0] == '\r' || strings.HasPrefix(s, r.Delimiter)
}

func startsWith(s, mark string) bool { return mark != "" && strings.HasPrefix(s, mark) }

// field reads one field off the front of rest, up to its delimiter.
func (r *csvReader) field(rest *string) (text string, quoted bool, err error) {
	s := *rest
	i := 0
	for i < len(s) && !r.special[s[i]] {
		i++
	}
	if r.endsField(s[i:]) {
		*rest = s[i:]
		return s[:i], false, nil
	}
	if r.Null != nil && strings.HasPrefix(s, *r.Null) && r.endsField(s[len(*r.Null):]) {
		*rest = s[len(*r.Null):] // such as \N, whose backslash is no escape
		return *r.Null, false, nil
	}
	quoted = startsWith(s, r.Quote)
	if quoted {
		s = s[len(r.Quote):]
	}
	b := r.arena.Buffer(min(len(s), 256))
	for open := quoted; open || !r.endsField(s); {
		switch {
		case s == "":
			return "", false, malformed("a quoted CSV field has no closing quote: %s", excerpt(*rest))
		case quoted && !open && s[0] == ' ':
			s = s[1:]
		case quoted && !open:
			return "", false, malformed("text follows the closing quote of a CSV field: %s", excerpt(*rest))
		case startsWith(s, r.Escape) && len(s) > len(r.Escape):
			c := s[len(r.Escape)]
			if i := strings.IndexByte("0nrt", c); i >= 0 {
				c = "\x00\n\r\t"[i]
			}
			b = append(b, c)
			s = s[len(r.Escape)+1:]
		case open && startsWith(s, r.Quote):
			s, open = strings.CutPrefix(s[len(r.Quote):], r.Quote)
			if open {
				b = append(b, r.Quote...)
			}
		default:
			b = append(b, s[0])
			s = s[1:]
		}
	}
	*rest = s
	return r.arena.Keep(b).Text(), quoted, nil
}

func (r *csvReader) convert(t *target, text string) (v value.Value, fault error) {
	switch {
	case t.Kind == value.KindBytes:
		return t.fromBase64(text, r.arena)
	case !t.IsNested():
		return t.fromText(text)
	case text == "" && t.Kind == value.KindRow:
		return value.Null, nil
	case text == "":
		return value.List(nil), nil
	case t.Kind == value.KindRow && strings.Count(text, r.ItemDelimiter)+1 != len(t.parts):
		return value.Null, t.refuseText(text)
	}
	height := len(r.stack)
	for item := range strings.SplitSeq(text, r.ItemDelimiter) {
		var err error
		v = value.Null
		if !r.isNull(item) {
			v, err = r.convert(t.part(len(r.stack)-height), item)
		}
		if !r.push(v, err, &fault) {
			break
		}
	}
	return r.pop(t, height, fault)
}
