package flow

import (
	"context"

	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/plan"
	"pgweir/internal/sql/value"
)

// unnester is the step that joins each row with the elements of a collection, or with a list of rows.
type unnester struct {
	*plan.Unnest
	env        *expr.Env
	collection expr.Eval
	rows       []columns
	condition  expr.Eval // may be nil
	nulls      []value.Value

	// These describe the input row in hand.
	row     []value.Value
	from    int32
	place   int64 // of its last element, from 1
	matched bool
	added   []value.Value
}

func newUnnester(s *plan.Unnest, env *expr.Env) *unnester {
	u := &unnester{Unnest: s, env: env, nulls: make([]value.Value, len(s.Columns))}
	if s.Collection != nil {
		u.collection = expr.Compile(s.Collection)
	}
	for _, row := range s.Rows {
		u.rows = append(u.rows, compile(row))
	}
	if s.Condition != nil {
		u.condition = expr.Compile(s.Condition)
	}
	return u
}

func (u *unnester) run(ctx context.Context, in *Rows, out *output) error {
	out.Width = in.Width + len(u.Columns)
	join := u.joinRows
	if u.collection != nil {
		join = u.joinElements
	}
	for i, from := range in.From {
		u.row = in.Row(i)
		u.from = from
		u.place = 0
		u.matched = false
		if err := join(ctx, out); err != nil {
			return err
		}
		if u.Left && !u.matched {
			out.Add(from, u.row, u.nulls)
		}
		if u.env.Arena.Used() > out.runner.limit {
			return ErrTooLarge
		}
	}
	return nil
}

func (u *unnester) joinRows(ctx context.Context, out *output) error {
	for _, row := range u.rows {
		var err error
		u.added, err = row.append(u.added[:0], u.env, u.row)
		if err != nil {
			u.fail(out, err)
			return nil
		}
		if err := u.join(ctx, out, u.added); err != nil {
			return err
		}
	}
	return nil
}

func (u *unnester) joinElements(ctx context.Context, out *output) error {
	collection, err := u.collection(u.env, u.row)
	if err != nil {
		u.fail(out, err)
		return nil
	}
	t := u.Collection.Type
	items := collection.List()
	for i := 0; i < len(items); i += len(t.Fields) {
		element, copies := items[i:i+len(t.Fields)], int64(1)
		if t.Multiset {
			copies = element[1].Int()
			element = element[:1]
		}
		if len(element) == 1 && t.Item(0).Kind == value.KindRow {
			element = u.fieldsOf(element[0])
		}
		for range copies {
			if err := u.join(ctx, out, element); err != nil {
				return err
			}
		}
	}
	return nil
}

// fieldsOf returns the fields of an element that is a ROW. Those of a NULL are NULL.
func (u *unnester) fieldsOf(element value.Value) []value.Value {
	if element.IsNull() {
		return u.nulls[:len(u.Collection.Type.Item(0).Fields)]
	}
	return element.List()
}

// join adds the row in hand with its next element, if the two meet the condition.
func (u *unnester) join(ctx context.Context, out *output, element []value.Value) error {
	u.place++
	out.Add(u.from, u.row, element)
	if u.Ordinality {
		out.Values = append(out.Values, value.Int(u.place))
	}
	if u.condition != nil {
		keep, err := u.condition(u.env, out.Row(len(out.From)-1))
		if err != nil {
			u.fail(out, err)
		}
		if err != nil || !keep.Bool() {
			out.dropLast()
			return nil
		}
	}
	u.matched = true
	return out.handOnIfFull(ctx)
}

// fail reports the row in hand, which must then not come out as unmatched.
func (u *unnester) fail(out *output, err error) {
	out.fail(u.from, err)
	u.matched = true
}
