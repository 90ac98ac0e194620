package syntax

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

// intervalUnit is a unit in months or in microseconds.
type intervalUnit struct {
	name   string
	size   int64
	months bool
}

// The units that can be joined by TO come first, in their order.
var intervalUnits = []intervalUnit{
	{"YEAR", 12, true}, {"MONTH", 1, true},
	{"DAY", 86_400e6, false}, {"HOUR", 3600e6, false}, {"MINUTE", 60e6, false}, {"SECOND", 1e6, false},
	{"QUARTER", 3, true}, {"WEEK", 7 * 86_400e6, false}, {"MILLISECOND", 1e3, false}, {"MICROSECOND", 1, false},
}

const (
	compoundUnits = 6
	// maxIntervalYears keeps the sum of any time and interval far from overflow.
	maxIntervalYears = 10_000
)

var (
	intervalNumber    = regexp.MustCompile(`^(\d{1,20}(\.\d{0,9})?|\.\d{1,9})$`)
	intervalSeparator = regexp.MustCompile(` +|[:-]`)
)

func (p *parser) intervalUnit() int {
	name := singular(p.peek(0).keyword)
	i := slices.IndexFunc(intervalUnits, func(u intervalUnit) bool { return u.name == name })
	if i < 0 {
		var names []string
		for _, unit := range intervalUnits {
			names = append(names, unit.name)
		}
		p.fail("expected the interval's unit after the quotes, as in INTERVAL '5' MINUTE, but found %s%s", p.describeNext(), suggest.Hint(name, names))
		return 0
	}
	p.take()
	if p.is("(") {
		parenthesized(p, func() int { return p.integer("an interval's precision", 0, maxTimePrecision) })
	}
	return i
}

// OneUnit returns the interval that a unit's keyword stands for, or nil.
func OneUnit(keyword *Expr) *Expr {
	for _, unit := range intervalUnits {
		if unit.name == keyword.Value.Text() {
			return constant(keyword.Pos, value.Int(unit.size), unit.intervalType())
		}
	}
	return nil
}

func (u intervalUnit) intervalType() value.Type {
	if u.months {
		return value.MonthsType
	}
	return value.IntervalType
}

func (p *parser) interval() *Expr {
	pos := p.pos()
	p.expect("INTERVAL")
	negated := p.accept("-")
	text, negative := strings.CutPrefix(strings.TrimSpace(p.take().text), "-")
	first := p.intervalUnit()
	last := first
	if p.accept("TO") {
		last = p.intervalUnit()
		if last <= first || last >= compoundUnits || intervalUnits[first].months != intervalUnits[last].months {
			p.failAt(pos, "an interval goes from YEAR TO MONTH, or from a larger to a smaller of DAY, HOUR, MINUTE and SECOND")
			return null(pos)
		}
	}
	units := intervalUnits[first : last+1]
	total, ok := intervalLength(strings.TrimPrefix(text, "+"), units)
	limit := int64(maxIntervalYears * 366 * 86_400e6)
	if units[0].months {
		limit = maxIntervalYears * 12
	}
	switch {
	case strings.Contains(text, "${"):
		p.failAt(pos, "an interval can't come from the environment; write its length")
	case !ok:
		p.failAt(pos, "this interval needs one number for each unit, as in INTERVAL '5' MINUTE or INTERVAL '1 12:30' DAY TO MINUTE")
	case !total.IsInt64() || total.Int64() > limit:
		p.failAt(pos, "an interval can be at most %d years", maxIntervalYears)
	case negated != negative:
		total.Neg(total)
	}
	return constant(pos, value.Int(total.Int64()), units[0].intervalType())
}

// intervalLength adds up one number for each unit.
func intervalLength(text string, units []intervalUnit) (*big.Int, bool) {
	parts := intervalSeparator.Split(text, len(units))
	total := new(big.Rat)
	for i, part := range parts {
		if !intervalNumber.MatchString(part) {
			return new(big.Int), false
		}
		n, _ := new(big.Rat).SetString(part)
		total.Add(total, n.Mul(n, big.NewRat(units[i].size, 1)))
	}
	return total.Num(), len(parts) == len(units) && total.IsInt()
}

// timeLiteral reads DATE, TIME or TIMESTAMP '...' as a CAST to as many digits as it has.
func (p *parser) timeLiteral() *Expr {
	pos := p.pos()
	name := p.take().keyword
	text := &Expr{Pos: p.pos(), Kind: String, Text: p.text()}
	_, fraction, _ := strings.Cut(text.Text, ".")
	digits := min(len(fraction), maxTimePrecision)
	t := value.DateType
	switch name {
	case "TIME":
		t = value.TimeType(digits)
	case "TIMESTAMP":
		t = value.TimestampType(digits)
	}
	return p.cast(pos, "CAST", text, Type{Type: t})
}
