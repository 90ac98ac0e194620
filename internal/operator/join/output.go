package join

import (
	"pgweir/internal/groups"
	"pgweir/internal/operator"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
)

// output makes joined rows, tests them, and emits them.
type output struct {
	env       *operator.Env
	columns   []int
	leftWidth int
	condition expr.Eval // nil if equal keys are enough
	exprEnv   expr.Env
	codec     groups.Codec

	pair, alone []value.Value // joined rows
	emitted     []value.Value
}

func newOutput(env *operator.Env, spec Spec) *output {
	fields := spec.JoinedFields(env.Shape)
	o := &output{
		env: env, columns: spec.Output, leftWidth: len(env.Keys) + spec.Sides[LeftSide].Values,
		exprEnv: expr.Env{Zone: env.Zone}, codec: groups.NewExactCodec(fields),
		pair: make([]value.Value, len(fields)), alone: make([]value.Value, len(fields)), emitted: make([]value.Value, len(spec.Output)),
	}
	o.pair[len(fields)-1] = value.Bool(true)
	if spec.Condition != nil {
		o.condition = expr.Compile(spec.Condition)
	}
	return o
}

// setPair makes the pair in hand of one side's row and its partner.
func (o *output) setPair(side int, row, partner []value.Value) {
	copy(o.pair[side*o.leftWidth:], row)
	copy(o.pair[(1-side)*o.leftWidth:], partner)
}

// conditionHolds tests the pair in hand. A pair for which that fails is no match.
func (o *output) conditionHolds() (bool, error) {
	if o.condition == nil {
		return true, nil
	}
	o.exprEnv.Arena.Reset()
	result, err := o.condition(&o.exprEnv, o.pair)
	return err == nil && result.Bool(), err
}

// refuse records why the pair in hand can't be tested, or with a negative weight lifts that.
func (o *output) refuse(time, weight int64, reason error) error {
	o.env.Out.AddRefusal(time, weight, o.codec.Append(nil, o.pair), reason)
	return o.env.Out.Pause()
}

func (o *output) emitPair(time, weight int64) error { return o.emit(time, weight, o.pair) }

func (o *output) emitAlone(time, weight int64, side int, row []value.Value, matched bool) error {
	clear(o.alone)
	copy(o.alone[side*o.leftWidth:], row)
	o.alone[len(o.alone)-1] = value.Bool(matched)
	return o.emit(time, weight, o.alone)
}

// emit never pauses between a row that it takes back and the next one that it adds, which may replace it.
func (o *output) emit(time, weight int64, joined []value.Value) error {
	for i, position := range o.columns {
		o.emitted[i] = joined[position]
	}
	out := o.env.Out
	if weight >= 0 {
		out.Add(time, weight, o.emitted)
		return out.Pause()
	}
	if err := out.Pause(); err != nil {
		return err
	}
	out.Add(time, weight, o.emitted)
	return nil
}

// eventTime returns the time of the emitted rows that go by a side's row.
func (j *join) eventTime(r *row) int64 {
	if j.times == nil {
		return operator.NoTime
	}
	return j.times.wall(r.time)
}

// pairTime returns the time of a pair, which is its left row's.
func (j *join) pairTime(s *side, r, partner *row) int64 {
	if s.number == LeftSide {
		return j.eventTime(r)
	}
	return j.eventTime(partner)
}
