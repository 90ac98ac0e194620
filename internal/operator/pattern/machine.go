package pattern

import (
	"fmt"
	"slices"

	"pgweir/internal/budget"
	"pgweir/internal/operator"
	"pgweir/internal/operator/ordered"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// The most partial matches that a key may have, and the most memory that they may take.
const mostPartials, mostPartialBytes = 5000, budget.Working / 2

var errTooManyPartials = fmt.Errorf("the key has more than %d partial matches, or more than %d MB of them, and they were dropped; "+
	"shorten WITHIN, or make the first variable's condition stricter", mostPartials, mostPartialBytes/budget.Megabyte)

// machine is the ordered.Machine of a pattern.
type machine struct {
	*program
	out    *ordered.Output
	env    expr.Env
	packer *operator.Packer

	partials []partial // oldest first
	next     []partial // what becomes of those with the row in hand
	spare    []partial // memory for further ones
	row      ordered.Row
	rowErr   error // the first that a condition has had with the row
	readings []value.Value
	result   []value.Value
}

func (m *machine) Load(checkpoint []value.Value) {
	m.partials = m.partials[:0]
	if checkpoint != nil {
		for values := range slices.Chunk(m.packer.Unpack(checkpoint), len(m.columns)) {
			m.partials = append(m.partials, values)
		}
	}
}

func (m *machine) Save(dst []value.Value) ([]value.Value, error) {
	return m.packer.Pack(dst, len(m.partials), func(i, column int) value.Value { return m.partials[i][column] })
}

func (m *machine) Needs(last int64) ordered.Needs {
	needs := ordered.Needs{From: ordered.Never, Until: last}
	if len(m.partials) > 0 {
		needs.Until = m.deadline(m.partials[len(m.partials)-1])
	}
	return needs
}

// deadline returns the first position whose rows are too late for a partial match.
func (m *machine) deadline(p partial) int64 {
	if m.Within == 0 {
		return ordered.Never
	}
	return ordered.Shift(p[firstAt].Int(), m.Within)
}

// Reminder implements ordered.Timer. A complete match waits for the older partial ones to run out of time.
func (m *machine) Reminder() []value.Value {
	waiting := slices.IndexFunc(m.partials, partial.isComplete)
	if waiting < 0 || m.deadline(m.partials[waiting-1]) > value.MaxTimestamp {
		return nil
	}
	row := make([]value.Value, len(m.fields))
	row[m.Order[0].Value] = value.Int(m.deadline(m.partials[waiting-1]))
	row[m.ReminderFlag] = value.Bool(true)
	return row
}

func (m *machine) Step(rows []ordered.Row) {
	m.row = rows[0]
	if m.Within > 0 {
		m.partials = slices.DeleteFunc(m.partials, func(p partial) bool { return !p.isComplete() && m.deadline(p) <= m.row.Position })
		m.emitMatches()
	}
	for _, row := range rows {
		if m.Within == 0 || !row.Values[m.ReminderFlag].Bool() {
			m.row = row
			m.takeRow()
			m.emitMatches()
		}
	}
}

// takeRow offers the row in hand to each partial match, and to a new one.
func (m *machine) takeRow() {
	m.rowErr = nil
	m.next = m.next[:0]
	bytes := 0
	m.partials = append(m.partials, m.newPartial())
	for sameStart := range operator.Runs(m.partials, func(a, b partial) bool { return a.age() == b.age() }) {
		first := len(m.next)
		m.extendAll(sameStart)
		for _, p := range m.next[first:] {
			bytes += m.sizeOf(p)
		}
		if len(m.next) > mostPartials || bytes > mostPartialBytes {
			m.out.Refuse(m.row, errTooManyPartials)
			m.partials = m.partials[:0]
			return
		}
	}
	m.partials, m.next = m.next, m.partials
	if m.rowErr != nil {
		m.out.Refuse(m.row, m.rowErr)
	}
}

func (m *machine) sizeOf(p partial) int {
	size := budget.ValueBytes * len(p)
	for i := countsAt + len(m.Variables); i < len(p); i++ {
		size += value.Size(*m.columns[i].Element, p[i])
	}
	return size
}

// extendAll adds to next what becomes of the partial matches that began with one row. The first
// of those that is complete stands for them all.
func (m *machine) extendAll(sameStart []partial) {
	if match := sameStart[0]; match.isComplete() {
		m.next = append(m.next, m.copyOf(match))
		m.next[len(m.next)-1].increment(ageAt)
		return
	}
	first := len(m.next)
	for _, p := range sameStart {
		m.extend(p, int(p[variableAt].Int()))
	}
	if at := slices.IndexFunc(m.next[first:], partial.isComplete); at >= 0 {
		m.next = append(m.next[:first], m.next[first+at])
	}
	m.spare = append(m.spare, sameStart...)
}

// extend adds to next each way in which a variable, or one after it, can take the row in hand.
func (m *machine) extend(p partial, variable int) {
	if variable == len(m.Variables) {
		return
	}
	quantifier, count := &m.Variables[variable], p.count(variable)
	var taken partial
	if count < quantifier.Max || quantifier.Greedy {
		taken = m.try(p, variable)
	}
	goesOn := count >= quantifier.Min && (taken == nil || !quantifier.Greedy)
	if goesOn && quantifier.Reluctant {
		m.extend(p, variable+1)
	}
	if taken != nil && count < quantifier.Max {
		m.next = append(m.next, taken)
	}
	if goesOn && !quantifier.Reluctant {
		m.extend(p, variable+1)
	}
}

// try returns a partial match with the row in hand as a variable's, or nil if that fails its condition.
func (m *machine) try(p partial, variable int) partial {
	taken := m.copyOf(p)
	for i, keeper := range m.keepers {
		switch m.Readings[i].Variable {
		case variable:
			keeper.take(taken, m.row.Values, p.count(variable))
		case AllRows:
			keeper.take(taken, m.row.Values, p.age())
		}
	}
	isMet, err := m.meets(taken, &m.conditions[variable])
	if err != nil && m.rowErr == nil {
		m.rowErr = fmt.Errorf("%w (in the condition of %s)", err, m.Variables[variable].Name)
	}
	if !isMet {
		m.spare = append(m.spare, taken)
		return nil
	}
	taken.increment(ageAt)
	taken.increment(countsAt + variable)
	taken[lastAt] = value.Int(m.row.Position)
	taken[variableAt] = value.Int(int64(variable))
	taken[isCompleteAt] = value.Bool(variable >= m.required && taken.count(variable) >= m.Variables[variable].Min)
	return taken
}

func (m *machine) meets(p partial, c *condition) (_ bool, err error) {
	if c.eval == nil {
		return true, nil
	}
	for _, i := range c.readings {
		m.readings[i], err = m.keepers[i].read(p)
		if err != nil {
			return false, err
		}
	}
	m.env.Arena.Reset()
	met, err := c.eval(&m.env, m.readings)
	return err == nil && met.Bool(), err
}

// newPartial returns a match without rows, which would begin with the row in hand.
func (m *machine) newPartial() partial {
	p := m.copyOf(nil)
	clear(p)
	for i := range countsAt + len(m.Variables) {
		p[i] = value.Int(0)
	}
	p[firstAt] = value.Int(m.row.Position)
	for _, keeper := range m.keepers {
		keeper.begin(p)
	}
	return p
}

func (m *machine) copyOf(p partial) (copied partial) {
	if last := len(m.spare) - 1; last >= 0 {
		copied = m.spare[last]
		m.spare = m.spare[:last]
	} else {
		copied = make(partial, len(m.columns))
	}
	copy(copied, p)
	return copied
}

// emitMatches emits the complete matches that no partial one is older than, and drops what each of them skips.
func (m *machine) emitMatches() {
	for len(m.partials) > 0 && m.partials[0].isComplete() {
		match := m.partials[0]
		skipped, err := m.rowsSkipped(match)
		if err == nil {
			err = m.emit(match)
		}
		if err != nil {
			m.refuse(match, err)
		}
		m.partials = slices.DeleteFunc(m.partials, func(p partial) bool { return p.age() > match.age()-skipped })
	}
}

// rowsSkipped returns how many of a match's rows can't begin another. That is at least 1.
func (m *machine) rowsSkipped(match partial) (int64, error) {
	switch m.Skip.To {
	case ToNextRow:
		return 1, nil
	case PastLastRow:
		return match.rowsBefore(len(m.Variables)), nil
	}
	name, count := m.Variables[m.Skip.Variable].Name, match.count(m.Skip.Variable)
	skipped := match.rowsBefore(m.Skip.Variable)
	if m.Skip.To == ToLast {
		skipped += count - 1
	}
	switch {
	case count == 0:
		return 1, fmt.Errorf("AFTER MATCH can't skip to %s, which has no row in this match", name)
	case skipped == 0:
		return 1, fmt.Errorf("AFTER MATCH can't skip to %s, which is the first row of this match", name)
	default:
		return skipped, nil
	}
}

func (m *machine) emit(match partial) error {
	m.result = m.result[:0]
	for _, i := range m.Emitted {
		v, err := m.keepers[i].read(match)
		if err != nil {
			return err
		}
		m.result = append(m.result, v)
	}
	m.out.Add(match[lastAt].Int(), m.result)
	return nil
}

// refuse files a match's error under a row that has nothing but the match's times.
func (m *machine) refuse(match partial, err error) {
	row := ordered.Row{Position: match[lastAt].Int(), Values: make([]value.Value, len(m.fields))}
	row.Values[m.Order[0].Value] = match[firstAt]
	m.out.Refuse(row, err)
}
