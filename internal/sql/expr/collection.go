package expr

import (
	"fmt"
	"slices"
	"strconv"

	"pgweir/internal/sql/value"
	"pgweir/internal/suggest"
)

var collections = []declaration{
	declare("ROW", derives(rowType, many(anything)), nullable(list)),
	declare("ARRAY", derives(arrayType, many(anything)).described("elements of one type"), nullable(list)),
	declare("MAP", derives(mapType, many(anything)).described("keys of one type and values of one type, in pairs"), nullable(newMap)),
	declare("FIELD", derives(fieldType, paramOf("ROW", ofKind(value.KindRow)), constantText), field),
	declare("ITEM", derives(indexedType, array, anyInteger), binary(element)),
	declare("ITEM", derives(lookupType, mapping, anything).described("MAP, its key"), lookup),
	declare("CARDINALITY", takes(value.IntType, paramOf("ARRAY or MAP", ofKind(value.KindArray, value.KindMap))), typed(cardinality)),
	declare("ELEMENT", derives(elementType, array), unary(soleElement)),
	declare("ARRAY_CONTAINS", derives(withElement(value.BooleanType), array, anything), nullable(arrayContains)),
	declare("ARRAY_POSITION", derives(withElement(value.IntType), array, anything), typed(arrayPosition)),
	declare("ARRAY_APPEND", derives(withElement(value.NullType), array, anything), nullable(arrayAppend)),
	declare("ARRAY_PREPEND", derives(withElement(value.NullType), array, anything), nullable(arrayAppend)),
	declare("ARRAY_REMOVE", derives(withElement(value.NullType), array, anything), nullable(arrayRemove)),
	declare("ARRAY_CONCAT", derives(unify, many(array)), strict(arrayConcat)),
	declare("ARRAY_DISTINCT", derives(firstType, array), typed(arrayUnion)),
	declare("ARRAY_UNION", derives(unify, array, array), typed(arrayUnion)),
	declare("ARRAY_REVERSE", derives(firstType, array), unary(arrayReverse)),
	declare("ARRAY_SORT", derives(firstType, array, optional(boolean), optional(boolean)), typed(arraySort)),
	declare("ARRAY_SLICE", derives(firstType, array, integer, optional(integer)), strict(arraySlice)),
	declare("ARRAY_MAX", derives(elementType, array), arrayExtreme(1)),
	declare("ARRAY_MIN", derives(elementType, array), arrayExtreme(-1)),
	declare("ARRAY_JOIN", takes(value.StringType, paramCastTo("ARRAY", ofKind(value.KindArray), value.ArrayType(value.StringType)), text, optional(text)),
		strict(arrayJoin)),
	mapPart("MAP_KEYS", 0),
	mapPart("MAP_VALUES", 1),
}

// maxItems is how many values of three words fit in maxResult.
const maxItems = maxResult / 24

// newItems returns an empty list with room for n items.
func newItems(env *Env, n int) ([]value.Value, error) {
	if n > maxItems {
		return nil, errTooLong
	}
	return env.Arena.Items(n)[:0], nil
}

func copyItems(env *Env, items []value.Value) []value.Value {
	return append(env.Arena.Items(len(items))[:0], items...)
}

func list(env *Env, _ *Expr, args []value.Value) (value.Value, error) {
	return value.List(copyItems(env, args)), nil
}

func rowType(args []*Expr) (value.Type, error) {
	fields := make([]value.Field, len(args))
	for i, arg := range args {
		fields[i] = value.Field{Name: "EXPR$" + strconv.Itoa(i), Type: arg.Type}
	}
	return value.RowType(fields...), nil
}

func arrayType(args []*Expr) (value.Type, error) {
	t, err := unify(args)
	return value.ArrayType(t), err
}

func mapType(args []*Expr) (value.Type, error) {
	key, err := unifyEvery(args, 0, 2)
	if err != nil || len(args)%2 == 1 {
		return key, errMismatch
	}
	t, err := unifyEvery(args, 1, 2)
	return value.MapType(key, t), err
}

func newMap(env *Env, e *Expr, args []value.Value) (value.Value, error) {
	return value.List(uniqueKeys(e.Type.Item(0), copyItems(env, args), 2)), nil
}

// uniqueKeys merges, in place, the entries of width items whose first items are
// equal. An entry keeps its first position and takes its last contents.
func uniqueKeys(key value.Type, items []value.Value, width int) []value.Value {
	positions := map[string]int{}
	end := 0
	var spelling []byte
	for entry := range slices.Chunk(items, width) {
		spelling = value.AppendJSON(spelling[:0], key, entry[0])
		at, seen := positions[string(spelling)]
		if !seen {
			at = end
			end += width
			positions[string(spelling)] = at
		}
		copy(items[at:], entry)
	}
	return items[:end]
}

func fieldIndex(args []*Expr) int {
	return slices.IndexFunc(args[0].Type.Fields, func(f value.Field) bool { return f.Name == args[1].Value.Text() })
}

func fieldType(args []*Expr) (value.Type, error) {
	row := args[0].Type
	name := args[1].Value.Text()
	if i := fieldIndex(args); i >= 0 {
		return row.Item(i), nil
	}
	var names []string
	for _, f := range row.Fields {
		names = append(names, f.Name)
	}
	return row, fmt.Errorf("%s has no field %s%s", row, name, suggest.Hint(name, names))
}

func field(e *Expr, args []Eval) (Eval, error) {
	i := fieldIndex(e.Args)
	return onFirst(e, args, func(_ *Env, row value.Value) (value.Value, error) { return row.List()[i], nil }), nil
}

func elementType(args []*Expr) (value.Type, error) { return args[0].Type.Item(0), nil }

func indexedType(args []*Expr) (value.Type, error) {
	if index := args[1].Value; !index.IsNull() && index.Int() < 1 {
		return value.Type{}, fmt.Errorf("no array has an element %d; count from 1", index.Int())
	}
	return elementType(args)
}

func element(_ *Env, v, index value.Value) (value.Value, error) {
	if i := index.Int(); !index.IsWide() && 1 <= i && i <= int64(len(v.List())) {
		return v.List()[i-1], nil
	}
	return value.Null, nil
}

func lookupType(args []*Expr) (t value.Type, err error) {
	key, ok := CommonType(args[0].Type.Item(0), args[1].Type)
	t = args[0].Type.Item(1)
	if !ok {
		return t, errMismatch
	}
	args[0], err = Cast(args[0], value.MapType(key, t))
	if err == nil {
		args[1], err = Cast(args[1], key)
	}
	return t, err
}

// lookup searches from the end, since the last of repeated keys counts.
func lookup(e *Expr, args []Eval) (Eval, error) {
	return onBoth(e, args, func(_ *Env, v, key value.Value) (value.Value, error) {
		items := v.List()
		for i := len(items) - 2; i >= 0; i -= 2 {
			if value.Compare(e.Args[1].Type, items[i], key) == 0 {
				return items[i+1], nil
			}
		}
		return value.Null, nil
	}), nil
}

func cardinality(_ *Env, e *Expr, args []value.Value) (value.Value, error) {
	return intResult(len(args[0].List()) / len(e.Args[0].Type.Fields))
}

func soleElement(env *Env, v value.Value) (value.Value, error) {
	if n := len(v.List()); n > 1 {
		return value.Null, fmt.Errorf("ELEMENT was given an array of %d elements, not one", n)
	}
	return element(env, v, value.Int(1))
}

// withElement gives an array's elements and a second argument one type. The
// result has the given type, or the array's if that is NULL.
func withElement(result value.Type) func(args []*Expr) (value.Type, error) {
	return func(args []*Expr) (t value.Type, err error) {
		t, ok := CommonType(args[0].Type.Item(0), args[1].Type)
		if !ok {
			return t, errMismatch
		}
		args[0], err = Cast(args[0], value.ArrayType(t))
		if err == nil {
			args[1], err = Cast(args[1], t)
		}
		if result.Kind == value.KindNull {
			return value.ArrayType(t), err
		}
		return result, err
	}
}

// equalTo tests elements against a call's second argument; NULL equals NULL.
func equalTo(e *Expr, args []value.Value) func(value.Value) bool {
	return func(item value.Value) bool { return value.Compare(e.Args[1].Type, item, args[1]) == 0 }
}

func arrayContains(_ *Env, e *Expr, args []value.Value) (value.Value, error) {
	return orNull(value.Bool(slices.ContainsFunc(args[0].List(), equalTo(e, args))), !args[0].IsNull())
}

func arrayPosition(_ *Env, e *Expr, args []value.Value) (value.Value, error) {
	return intResult(slices.IndexFunc(args[0].List(), equalTo(e, args)) + 1)
}

func arrayRemove(env *Env, e *Expr, args []value.Value) (value.Value, error) {
	return orNull(value.List(slices.DeleteFunc(copyItems(env, args[0].List()), equalTo(e, args))), !args[0].IsNull())
}

func arrayAppend(env *Env, e *Expr, args []value.Value) (value.Value, error) {
	if args[0].IsNull() {
		return value.Null, nil
	}
	parts := [...]value.Value{args[0], value.List(args[1:])}
	if e.Op == "ARRAY_PREPEND" {
		slices.Reverse(parts[:])
	}
	return arrayConcat(env, parts[:])
}

func arrayConcat(env *Env, args []value.Value) (value.Value, error) {
	n := 0
	for _, arg := range args {
		n += len(arg.List())
	}
	items, err := newItems(env, n)
	if err != nil {
		return value.Null, err
	}
	for _, arg := range args {
		items = append(items, arg.List()...)
	}
	return value.List(items), nil
}

func arrayUnion(env *Env, e *Expr, args []value.Value) (value.Value, error) {
	all, err := arrayConcat(env, args)
	return value.List(uniqueKeys(e.Type.Item(0), all.List(), 1)), err
}

func arrayReverse(env *Env, v value.Value) (value.Value, error) {
	items := copyItems(env, v.List())
	slices.Reverse(items)
	return value.List(items), nil
}

func arraySort(env *Env, e *Expr, args []value.Value) (value.Value, error) {
	ascending := intOr(args, 1, 1)
	nullsFirst := intOr(args, 2, ascending)
	items := copyItems(env, args[0].List())
	slices.SortStableFunc(items, func(a, b value.Value) int {
		order := value.Compare(e.Type.Item(0), a, b)
		if a.IsNull() || b.IsNull() {
			return order * (2*nullsFirst - 1)
		}
		return order * (2*ascending - 1)
	})
	return value.List(items), nil
}

// arraySlice includes both ends, which count from the back if negative.
func arraySlice(_ *Env, args []value.Value) (value.Value, error) {
	items := args[0].List()
	place := func(i int) int {
		if i < 0 {
			return i + len(items) + 1
		}
		return max(i, 1)
	}
	from, to := max(place(intOr(args, 1, 1)), 1), min(place(intOr(args, 2, len(items))), len(items))
	if from > to {
		return value.List(nil), nil
	}
	return value.List(items[from-1 : to]), nil
}

func arrayExtreme(sign int) compiler {
	return typed(func(_ *Env, e *Expr, args []value.Value) (value.Value, error) {
		return extremeOf(e.Type, args[0].List(), sign), nil
	})
}

func arrayJoin(env *Env, args []value.Value) (value.Value, error) {
	items := args[0].List()
	if len(args) > 2 {
		items = copyItems(env, items)
		for i, item := range items {
			if item.IsNull() {
				items[i] = args[2]
			}
		}
	}
	return join(env, items, args[1].Text())
}

// mapPart declares the function that lists a map's keys (0) or values (1).
func mapPart(name string, part int) declaration {
	result := func(args []*Expr) (value.Type, error) { return value.ArrayType(args[0].Type.Item(part)), nil }
	return declare(name, derives(result, mapping), unary(func(env *Env, v value.Value) (value.Value, error) {
		items := env.Arena.Items(len(v.List()) / 2)
		for i := range items {
			items[i] = v.List()[2*i+part]
		}
		return value.List(items), nil
	}))
}
