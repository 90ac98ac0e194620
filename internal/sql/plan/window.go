package plan

import (
	"fmt"
	"slices"
	"strings"

	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
	"pgweir/windows"
)

var (
	windowKinds       = map[string]windows.Kind{"TUMBLE": windows.Tumble, "HOP": windows.Hop, "CUMULATE": windows.Cumulate, "SESSION": windows.Session}
	windowColumnNames = [operator.WindowColumns]string{"window_start", "window_end", "window_time"}
	// windowParameters follow the table and the time. Only OFFSET may be left out.
	windowParameters = map[windows.Kind][]string{
		windows.Tumble:   {"SIZE", "OFFSET"},
		windows.Hop:      {"SLIDE", "SIZE", "OFFSET"},
		windows.Cumulate: {"STEP", "SIZE", "OFFSET"},
		windows.Session:  {"GAP"},
	}
)

// windowArgs is a window function's or a legacy window's arguments.
type windowArgs struct {
	pos           syntax.Pos
	spec          windows.Spec
	time          *expr.Expr
	timeAttribute timeAttribute
}

// columns returns the WindowColumns.
func (w *windowArgs) columns() []column {
	columns := each(operator.WindowFields(w.time.Type), func(f value.Field) column { return column{name: f.Name, typ: f.Type} })
	columns[operator.WindowTime].timeAttribute = w.timeAttribute
	columns[operator.WindowTime].isWindowTime = true
	return columns
}

// window binds a window function in FROM.
func (p *planner) window(f *syntax.From, n *names) (*relation, error) {
	call := f.Window
	rows, err := p.from(call.Data, n)
	if err != nil {
		return nil, err
	}
	s := p.scope(rows.columns, call.Function)
	w, err := s.bindWindowArgs(f.Pos, call.Function, call.Time, call.Intervals)
	if err != nil {
		return nil, err
	}
	if w.spec.Step > 0 && w.spec.Size%w.spec.Step != 0 {
		return nil, f.Errorf("%s takes the %s first and then the size, which must be a whole multiple of it, but they are %s and %s",
			call.Function, strings.ToLower(windowParameters[w.spec.Kind][0]), describeMillis(w.spec.Step), describeMillis(w.spec.Size))
	}
	if call.Partition != nil && w.spec.Kind != windows.Session {
		return nil, call.Partition[0].Errorf("only SESSION takes PARTITION BY; put the key in GROUP BY")
	}
	partition, err := tryEach(call.Partition, s.bind)
	if err != nil {
		return nil, err
	}
	for i, c := range rows.columns {
		if slices.Contains(windowColumnNames[:], c.name) {
			return nil, call.Data.Errorf("%s adds a column %s, but its table has one already; rename that with AS", call.Function, c.name)
		}
		rows.columns[i].rank = nil
	}
	columns := append(rows.columns, w.columns()...)
	return &relation{&windowNode{w, rows.node, partition, slices.Clone(columns)}, columns}, nil
}

// describeMillis spells a length of time in the largest unit that measures it whole.
func describeMillis(n int64) string {
	for _, unit := range []struct {
		name string
		size int64
	}{{"d", 86_400_000}, {"h", 3_600_000}, {"min", 60_000}, {"s", 1000}} {
		if n != 0 && n%unit.size == 0 {
			return fmt.Sprintf("%d %s", n/unit.size, unit.name)
		}
	}
	return fmt.Sprintf("%d ms", n)
}

func (s *scope) bindWindowArgs(pos syntax.Pos, function string, time syntax.Path, args []syntax.Item) (*windowArgs, error) {
	i, err := s.find(time)
	if err != nil {
		return nil, err
	}
	c := s.columns[i]
	if c.timeAttribute == noTimeAttribute {
		advice := "give its table a WATERMARK FOR " + c.name + " and select it unchanged, or use a column AS PROCTIME()"
		if other := slices.IndexFunc(s.columns, func(c column) bool { return c.timeAttribute != noTimeAttribute }); other >= 0 {
			advice = "use " + s.columns[other].name
		}
		return nil, time.Last().Errorf("%s needs a time attribute, which %s is not; %s", function, c.name, advice)
	}
	w := &windowArgs{pos: pos, time: c.reference(i), timeAttribute: c.timeAttribute}
	w.spec, err = s.windowSpec(pos, windowKinds[function], args)
	return w, err
}

func (s *scope) windowSpec(pos syntax.Pos, kind windows.Kind, args []syntax.Item) (windows.Spec, error) {
	parameters := windowParameters[kind]
	usage := func(pos syntax.Pos, hint string) (windows.Spec, error) {
		return windows.Spec{}, pos.Errorf("after the time column, %s takes the intervals %s%s", kind,
			strings.Replace(strings.Join(parameters, ", "), ", OFFSET", " and perhaps OFFSET", 1), hint)
	}
	given := map[string]int64{}
	for i, arg := range args {
		name := arg.Alias
		if name == "" && i < len(parameters) {
			name = parameters[i]
		}
		if _, twice := given[name]; twice || !slices.Contains(parameters, name) {
			return usage(arg.Expr.Pos, suggest.Hint(name, parameters))
		}
		micros, err := s.interval(arg.Expr)
		if err != nil {
			return windows.Spec{}, err
		}
		if micros%value.Millisecond != 0 || micros <= 0 && name != "OFFSET" {
			return windows.Spec{}, arg.Expr.Errorf("a window's %s must be a whole, positive number of milliseconds", strings.ToLower(name))
		}
		given[name] = micros / value.Millisecond
	}
	if slices.ContainsFunc(parameters, func(name string) bool { return name != "OFFSET" && given[name] == 0 }) {
		return usage(pos, "")
	}
	spec := windows.Spec{Kind: kind, Size: given["SIZE"] + given["GAP"], Step: given["SLIDE"] + given["STEP"], Offset: given["OFFSET"]}
	if spec.Step > 0 && (spec.Size-1)/spec.Step >= maxWindows {
		return spec, pos.Errorf("each event would be in %d windows, and the limit is %d; make the %s longer",
			(spec.Size-1)/spec.Step+1, maxWindows, strings.ToLower(parameters[0]))
	}
	return spec, nil
}

// legacyWindow binds the arguments of a window in GROUP BY, or of its _START or _END.
func (s *scope) legacyWindow(e *syntax.Expr, function string) (*windowArgs, error) {
	if function == "CUMULATE" {
		return nil, e.Errorf("CUMULATE belongs in FROM: TABLE(CUMULATE(TABLE events, DESCRIPTOR(ts), step, size))")
	}
	if len(e.Args) == 0 || e.Args[0].Kind != syntax.Reference && !isProctime(e.Args[0]) {
		return nil, e.Errorf("the first argument of %s is the table's WATERMARK or PROCTIME() column", e.Text)
	}
	args := each(e.Args[1:], func(arg *syntax.Expr) syntax.Item { return syntax.Item{Expr: arg} })
	time := e.Args[0].Path
	if isProctime(e.Args[0]) {
		time = syntax.Path{{Pos: e.Args[0].Pos, Text: proctimeColumn}}
	}
	return s.scope(s.columns, e.Text).bindWindowArgs(e.Pos, function, time, args)
}

const proctimeColumn = "PROCTIME()"

// addProctime gives rows the column that a GROUP BY TUMBLE(PROCTIME(), ...) stands on.
func (p *planner) addProctime(rows *relation, groupBy []*syntax.Expr) (*relation, error) {
	i := slices.IndexFunc(groupBy, func(e *syntax.Expr) bool {
		_, windowed := windowKinds[e.Text]
		return windowed && len(e.Args) > 0 && isProctime(e.Args[0])
	})
	if i < 0 {
		return rows, nil
	}
	now, err := p.scope(nil, "GROUP BY").bind(groupBy[i].Args[0])
	if err != nil {
		return nil, err
	}
	values := make([]*expr.Expr, len(rows.columns))
	for i, c := range rows.columns {
		values[i] = c.reference(i)
	}
	columns := append(slices.Clip(rows.columns), column{name: proctimeColumn, typ: now.Type, timeAttribute: processingTime})
	return &relation{&projectNode{rows.node, append(values, now)}, columns}, nil
}

// legacyWindowColumn binds TUMBLE_START and its kin.
func (s *scope) legacyWindowColumn(e *syntax.Expr, function, suffix string) (*expr.Expr, error) {
	w, err := s.legacyWindow(e, function)
	if err != nil {
		return nil, err
	}
	if s.selection == nil {
		return nil, e.Errorf("%s can't stand in %s; use it in the select list or in HAVING", e.Text, s.clause)
	}
	if grouped := s.selection.group.window; grouped == nil || grouped.spec != w.spec || grouped.time.Index != w.time.Index {
		return nil, e.Errorf("%s needs GROUP BY %s(...) with the same arguments", e.Text, function)
	}
	i := operator.WindowTime
	switch suffix {
	case "START":
		i = operator.WindowStart
	case "END":
		i = operator.WindowEnd
	}
	return w.columns()[i].reference(s.selection.width + i), nil
}

// windowNode is a window function: its input's row, then the WindowColumns.
type windowNode struct {
	*windowArgs
	input     node
	partition []*expr.Expr
	row       []column
}

func (n *windowNode) lower(p *planner, need columnSet, grouped bool) ([]*flowDraft, error) {
	width := len(n.row) - operator.WindowColumns
	if n.spec.Kind == windows.Session && !grouped {
		// A row's session is known only from the other rows, so they must be kept.
		keys := append([]*expr.Expr{n.row[width].reference(width), n.row[width+1].reference(width + 1)}, n.partition...)
		return p.keepRows(n.pos, n, n.row, need, keys)
	}
	flows, err := p.lower(n.input, need.below(width).add(n.time).add(n.partition...))
	if err != nil {
		return nil, err
	}
	for _, f := range flows {
		w := &rowWindow{pos: n.pos, spec: n.spec, proctime: n.timeAttribute == processingTime, expand: &Expand{Window: n.spec, Time: f.columns[n.time.Index]}}
		w.partition, err = p.inlineAll(n.partition, f)
		if err != nil {
			return nil, err
		}
		fields := operator.WindowFields(n.time.Type)
		if f.window != nil {
			for i := range fields {
				fields[i].Name = "outer_" + fields[i].Name
			}
		}
		added := p.addStep(f, w.expand, fields)
		w.columns = [operator.WindowColumns]*expr.Expr(added)
		f.columns = slices.Concat(f.columns, added)
		f.window = w
	}
	return flows, nil
}
