package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"pgweir/internal/format/decode"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

// sourceDraft is a Source before it is known which of its columns are used.
type sourceDraft struct {
	*Source
	table   *syntax.CreateTable
	hintKey string // what hints can change
	label   string // its name in the definition

	stored     []decode.Column // the physical and metadata columns; their ids count up from firstID, and the event time's is next
	firstID    int
	columns    []column
	values     []*expr.Expr   // of the columns
	time       *expr.Expr     // Source.Time, over ids
	timeColumn string         // the WATERMARK column
	used       map[int]*usage // by id

	isDeletion, sequence *expr.Expr // of a source of Versions
}

func isPhysical(c *syntax.Column) bool { return c.Computed == nil && c.Metadata == "" }

func physicalFields(t *syntax.CreateTable) []value.Field {
	var fields []value.Field
	for _, c := range t.Columns {
		if isPhysical(c) {
			fields = append(fields, value.Field{Name: c.Name.Text, Type: c.Type, NotNull: c.NotNull})
		}
	}
	return fields
}

// sourceFor returns the source that reads a table with some hints. Uses that read the same
// topics in the same way get the same source.
func (p *planner) sourceFor(t *syntax.CreateTable, hints []syntax.Option) (*sourceDraft, error) {
	s, err := p.connect(t, hints)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%s %s %t", strings.Join(s.Topics, ";"), s.Format, s.Retracts)
	return p.addSource(s, t, key)
}

// addSource returns the draft of a source, unless its table has one with the same hintKey.
func (p *planner) addSource(s *Source, t *syntax.CreateTable, key string) (_ *sourceDraft, err error) {
	if i := slices.IndexFunc(p.sources, func(r *sourceDraft) bool { return r.table == t && r.hintKey == key }); i >= 0 {
		return p.sources[i], nil
	}
	r := &sourceDraft{Source: s, table: t, hintKey: key, label: s.Name + " " + key, firstID: p.newIDs(len(t.Columns) + len(versionFields) + len(messageOrderKeys) + 1), used: map[int]*usage{}}
	r.columns, r.values, err = p.tableColumns(t, r.store)
	if err != nil {
		return nil, err
	}
	r.storeVersionColumns()
	r.storeMessageOrder()
	if t.Watermark != nil {
		if err := p.watermark(r, t.Watermark); err != nil {
			return nil, err
		}
	}
	p.sources = append(p.sources, r)
	return r, nil
}

// store returns the value of a physical or metadata column.
func (r *sourceDraft) store(c *syntax.Column) (*expr.Expr, error) {
	stored := decode.Column{Field: value.Field{Name: c.Name.Text, Type: c.Type, NotNull: c.NotNull}, Metadata: c.Metadata}
	if c.Metadata != "" {
		stored.Type, _ = decode.Metadata(c.Metadata)
		if !r.Format.Provides(c.Metadata) {
			keys := slices.DeleteFunc(decode.MetadataKeys(), func(key string) bool { return !r.Format.Provides(key) })
			return nil, c.Name.Errorf("this table has no metadata '%s'%s", c.Metadata,
				cmp.Or(suggest.Hint(c.Metadata, keys), "; write METADATA FROM and one of '"+strings.Join(keys, "', '")+"'"))
		}
	}
	e, err := expr.Cast(expr.Column(r.firstID+len(r.stored), stored.Name, stored.Type), c.Type)
	if err != nil {
		return nil, c.Name.Errorf("the metadata '%s' is %s; declare the column so", c.Metadata, stored.Type)
	}
	r.stored = append(r.stored, stored)
	return e, nil
}

// tableColumns returns a table's columns and their values, calling store for
// the value of each column that is not computed.
func (p *planner) tableColumns(t *syntax.CreateTable, store func(*syntax.Column) (*expr.Expr, error)) ([]column, []*expr.Expr, error) {
	columns := make([]column, len(t.Columns))
	values := make([]*expr.Expr, len(t.Columns))
	var inputs []column
	var stored []*expr.Expr
	for i, c := range t.Columns {
		columns[i] = column{name: c.Name.Text, typ: c.Type}
		if c.Computed != nil {
			continue
		}
		var err error
		values[i], err = store(c)
		if err != nil {
			return nil, nil, err
		}
		inputs = append(inputs, columns[i])
		stored = append(stored, values[i])
	}
	for i, c := range t.Columns {
		if c.Computed == nil {
			continue
		}
		e, err := p.scope(inputs, "a computed column").bind(c.Computed)
		if err != nil {
			return nil, nil, err
		}
		values[i], err = p.inline(e, stored)
		if err != nil {
			return nil, nil, err
		}
		columns[i].typ = e.Type
		if isProctime(c.Computed) {
			columns[i].timeAttribute = processingTime
		}
		if e.Op != expr.OpColumn {
			p.computed[values[i]] = c.Name.Text
		}
	}
	return columns, values, nil
}

func isProctime(e *syntax.Expr) bool { return e.Kind == syntax.Call && e.Text == "PROCTIME" }

func (p *planner) watermark(r *sourceDraft, w *syntax.Watermark) error {
	s := p.scope(r.columns, "a WATERMARK")
	i, err := s.find(syntax.Path{w.Column})
	if err != nil {
		return err
	}
	c := &r.columns[i]
	switch {
	case c.timeAttribute == processingTime:
		return w.Column.Errorf("processing time needs no WATERMARK; remove it")
	case !c.typ.IsTimestamp():
		return w.Column.Errorf("a WATERMARK needs a TIMESTAMP or TIMESTAMP_LTZ, but %s is %s; "+
			"add a column such as ts AS TO_TIMESTAMP_LTZ(%[1]s, 3) or ts AS TO_TIMESTAMP(%[1]s), and use that", c.name, c.typ)
	}
	if err := refuseUserCall(r.values[i], w.Column.Pos, "the column of a WATERMARK", "use a built-in function, such as TO_TIMESTAMP"); err != nil {
		return err
	}
	r.Delay, err = watermarkDelay(s, w)
	if err != nil {
		return err
	}
	c.timeAttribute = eventTime
	r.time = r.values[i]
	r.timeColumn = c.name
	r.values[i] = expr.Column(r.timeID(), c.name, c.typ)
	r.use(r.time)
	return nil
}

func (r *sourceDraft) timeID() int { return r.firstID + len(r.stored) }

// watermarkDelay returns the sum of the intervals that a WATERMARK subtracts from its column.
func watermarkDelay(s *scope, w *syntax.Watermark) (time.Duration, error) {
	const longest = 200 * 365 * 24 * time.Hour
	var delay time.Duration
	e := w.Expr
	for e.Kind == syntax.Call {
		from, less := subtraction(e)
		if less == nil {
			break
		}
		micros, err := s.interval(less)
		if err != nil {
			return 0, err
		}
		e = from
		if micros < 0 || micros > (longest-delay).Microseconds() {
			return 0, less.Errorf("a watermark's delay is from 0 to 200 years")
		}
		delay += time.Duration(micros) * time.Microsecond
	}
	if e.Kind != syntax.Reference || e.Path.String() != w.Column.Text {
		return 0, e.Errorf("this form of WATERMARK is not supported; write WATERMARK FOR %s AS %[1]s - INTERVAL '5' SECOND", w.Column.Text)
	}
	return delay, nil
}

// subtraction reads a call as a time less an interval, or returns nils.
func subtraction(e *syntax.Expr) (from, less *syntax.Expr) {
	call := func(name string, args ...*syntax.Expr) *syntax.Expr {
		return &syntax.Expr{Pos: e.Pos, Kind: syntax.Call, Text: name, Args: args}
	}
	switch {
	case e.Text == "-" && len(e.Args) == 2:
		return e.Args[0], e.Args[1]
	case e.Text == "+" && len(e.Args) == 2:
		return e.Args[0], call("-", e.Args[1])
	case e.Text == "TIMESTAMPADD" && len(e.Args) == 3:
		if unit := syntax.OneUnit(e.Args[0]); unit != nil {
			return e.Args[2], call("-", call("*", e.Args[1], unit))
		}
	}
	return nil, nil
}
