package expr

import (
	"errors"
	"fmt"
	"math"
	"time"

	"pgweir/internal/sql/value"
)

var (
	interval = paramOf("INTERVAL", ofKind(value.KindInterval, value.KindMonths))

	intervals = []declaration{
		declare("+", derives(shiftedType, temporal, interval), shift(1)),
		declare("+", derives(swapped(shiftedType), interval, temporal), shift(1)),
		declare("-", derives(shiftedType, temporal, interval), shift(-1)),
		declare("-", derives(refuseDifference, temporal, temporal).described("two times in TIMESTAMPDIFF"), nil),
		declare("+", derives(unify, interval, interval), combine(addIntegers)),
		declare("-", derives(unify, interval, interval), combine(subtractIntegers)),
		declare("+", derives(firstType, interval), identity),
		declare("-", derives(firstType, interval), negate),
		declare("*", derives(firstType, interval, number), scale),
		declare("*", derives(swapped(firstType), number, interval), scale),
		declare("/", derives(firstType, interval, number), scale),
		declare("ABS", derives(firstType, interval), typed(abs)),
		declare("TIMESTAMPADD", derives(addedType, constantText, anyInteger, temporalOrText), timestampAdd),
		declare("TIMESTAMPDIFF", derives(differenceType, constantText, temporalOrText, temporalOrText), timestampDiff),
	}

	errNoDate = errors.New("a TIME has no date; use a TIMESTAMP")
)

// unit is a length of time; one of its fields is zero.
type unit struct{ months, micros int64 }

var units = map[string]unit{
	"MILLENNIUM": {months: 12000}, "CENTURY": {months: 1200}, "DECADE": {months: 120},
	"YEAR": {months: 12}, "QUARTER": {months: 3}, "MONTH": {months: 1},
	"WEEK": {micros: 7 * value.Day}, "DAY": {micros: value.Day}, "HOUR": {micros: value.Hour},
	"MINUTE": {micros: value.Minute}, "SECOND": {micros: value.Second},
	"MILLISECOND": {micros: value.Millisecond}, "MICROSECOND": {micros: 1},
}

func unitFor(word *Expr, t value.Type) (unit, error) {
	u, err := keyword(word, units)
	if t.Kind == value.KindTime && u.months != 0 {
		return u, errNoDate
	}
	return u, err
}

// swapped puts two arguments in the order that another declaration has them.
func swapped(result func([]*Expr) (value.Type, error)) func([]*Expr) (value.Type, error) {
	return func(args []*Expr) (value.Type, error) {
		args[0], args[1] = args[1], args[0]
		return result(args)
	}
}

func refuseDifference([]*Expr) (value.Type, error) {
	return value.Type{}, errors.New("times can't be subtracted; use TIMESTAMPDIFF(SECOND, earlier, later)")
}

// movedType is the type that holds a time moved by multiples of step microseconds.
func movedType(t value.Type, step int64) value.Type {
	if t.Kind == value.KindDate && step%value.Day != 0 {
		t = value.TimestampType(6)
	}
	for value.Truncate(step, t.Precision) != step {
		t.Precision = min(t.Precision/3*3+3, 6)
	}
	return t
}

func shiftedType(args []*Expr) (value.Type, error) {
	switch t, by := args[0].Type, args[1]; {
	case by.Type.Kind == value.KindMonths || t.Kind == value.KindDate:
		return t, nil
	default:
		return movedType(t, granularity(by)), nil
	}
}

// granularity returns a number of microseconds that an interval is a multiple of.
func granularity(e *Expr) int64 {
	switch {
	case e.isLiteral():
		return e.Value.Int()
	case e.Op == "*" && e.Args[1].Type.IsInteger(), e.Op == "-" && len(e.Args) == 1:
		return granularity(e.Args[0])
	default:
		return value.Millisecond
	}
}

// addMonths keeps the day of the month, or takes the last if there is no such day.
func addMonths(wall, months int64) int64 {
	if months == 0 {
		return wall
	}
	year, month, day := wallTime(wall).Date()
	first := time.Date(year, month+time.Month(months), 1, 0, 0, 0, 0, time.UTC)
	day = min(day, value.DaysIn(first.Year(), int(first.Month())))
	return first.UnixMicro() + int64(day-1)*value.Day + value.FloorMod(wall, value.Day)
}

// move adds n units to a time. As in Flink, an instant moves on UTC's calendar.
func move(env *Env, from value.Kind, v value.Value, n int64, u unit, to value.Type) (value.Value, bool) {
	const mostMonths = 12 * 10000
	amount, ok := multiplyIntegers(n, u.months+u.micros)
	kind := to.Kind
	start := v.Int()
	if kind == value.KindInstant {
		kind = value.KindTimestamp
	} else {
		start = toWall(env, from, v)
	}
	if kind == value.KindDate && u.months == 0 { // a DATE moves by whole days only
		amount -= amount % value.Day
	}
	var end int64
	if u.months == 0 {
		var fits bool
		end, fits = addIntegers(start, amount)
		ok = ok && fits
	} else {
		ok = ok && -mostMonths < amount && amount < mostMonths
		if ok {
			end = addMonths(start, amount)
		}
	}
	result, inRange := fromWall(env, kind, value.Truncate(end, to.Precision))
	return result, ok && inRange
}

func shift(sign int64) compiler {
	return func(e *Expr, args []Eval) (Eval, error) {
		from := e.Args[0].Type.Kind
		u := unit{micros: sign}
		if e.Args[1].Type.Kind == value.KindMonths {
			u = unit{months: sign}
		}
		return onBoth(e, args, func(env *Env, v, by value.Value) (value.Value, error) {
			if result, ok := move(env, from, v, by.Int(), u, e.Type); ok {
				return result, nil
			}
			return value.Null, overflow(e, v, by)
		}), nil
	}
}

func combine(f func(a, b int64) (int64, bool)) compiler {
	return typed(func(_ *Env, e *Expr, args []value.Value) (value.Value, error) {
		if n, ok := f(args[0].Int(), args[1].Int()); ok {
			return value.Int(n), nil
		}
		return value.Null, overflow(e, args...)
	})
}

// scale multiplies or divides an interval, cutting towards zero.
func scale(e *Expr, args []Eval) (Eval, error) {
	t := e.Args[1].Type
	return onBoth(e, args, func(_ *Env, v, by value.Value) (value.Value, error) {
		factor := by.Float()
		if t.IsExact() {
			factor = by.Wide().Float(t.Scale)
		}
		exact := multiplyIntegers
		f := float64(v.Int()) * factor
		if e.Op == "/" {
			if factor == 0 {
				return value.Null, fmt.Errorf("%w in %s", errDivisionByZero, describeCall(e, v, by))
			}
			exact = divideIntegers
			f = float64(v.Int()) / factor
		}
		n := int64(f)
		ok := math.Abs(f) < math.MaxInt64
		if t.IsInteger() && !by.IsWide() {
			n, ok = exact(v.Int(), by.Int())
		} else if nearest := math.Round(f); math.Abs(f-nearest) <= math.Abs(f)*1e-15 {
			n = int64(nearest) // so that 0.29 of a second doesn't fall a microsecond short
		}
		if !ok {
			return value.Null, overflow(e, v, by)
		}
		return value.Int(n), nil
	}), nil
}

func addedType(args []*Expr) (value.Type, error) {
	u, err := keyword(args[0], units)
	return movedType(args[2].Type, u.micros), err
}

func timestampAdd(e *Expr, args []Eval) (Eval, error) {
	u := units[e.Args[0].Value.Text()]
	return onAll(e, args, false, func(env *Env, v []value.Value) (value.Value, error) {
		if result, ok := move(env, e.Args[2].Type.Kind, v[2], v[1].Int(), u, e.Type); ok && !v[1].IsWide() {
			return result, nil
		}
		return value.Null, overflow(e, v...)
	}), nil
}

func differenceType(args []*Expr) (value.Type, error) {
	t, err := unify(args[1:])
	if err != nil {
		return t, err
	}
	u, err := unitFor(args[0], t)
	if u.months == 0 && u.micros < value.Second {
		return value.BigIntType, err
	}
	return value.IntType, err
}

func timestampDiff(e *Expr, args []Eval) (Eval, error) {
	u := units[e.Args[0].Value.Text()]
	tick := int64(1)
	if e.Args[1].Type.Kind == value.KindDate {
		tick = value.Day
	}
	return onBoth(&Expr{Args: e.Args[1:]}, args[1:], func(_ *Env, a, b value.Value) (value.Value, error) {
		var n int64
		from, to := a.Int()*tick, b.Int()*tick
		if u.months == 0 {
			n = (to - from) / u.micros
		} else {
			n = monthsBetween(from, to) / u.months
		}
		if !value.IntFits(e.Type.Kind, n) {
			return value.Null, overflow(e, e.Args[0].Value, a, b)
		}
		return value.Int(n), nil
	}), nil
}

// monthsBetween counts whole months.
func monthsBetween(from, to int64) int64 {
	if to < from {
		return -monthsBetween(to, from)
	}
	a, b := wallTime(from), wallTime(to)
	months := int64(b.Year()-a.Year())*12 + int64(b.Month()-a.Month())
	if addMonths(from, months) > to {
		months--
	}
	return months
}

// intervalPart is a field of an interval: its length, and where it wraps.
type intervalPart struct{ length, cycle int64 }

var intervalParts = map[value.Kind]map[string]intervalPart{
	value.KindMonths: {"YEAR": {12, math.MaxInt64}, "MONTH": {1, 12}},
	value.KindInterval: {
		"DAY": {value.Day, math.MaxInt64}, "HOUR": {value.Hour, 24}, "MINUTE": {value.Minute, 60},
		"SECOND": {value.Second, 60}, "MILLISECOND": {value.Millisecond, 1000}, "EPOCH": {value.Second, math.MaxInt64},
	},
}

func extractFromInterval(e *Expr, args []Eval) (Eval, error) {
	p, err := keyword(e.Args[0], intervalParts[e.Args[1].Type.Kind])
	return onBoth(e, args, func(_ *Env, _, v value.Value) (value.Value, error) {
		return value.Int(v.Int() / p.length % p.cycle), nil
	}), err
}
