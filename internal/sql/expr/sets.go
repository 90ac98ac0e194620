package expr

import (
	"fmt"
	"slices"

	"pgweir/internal/sql/value"
)

// setFunctions take arrays as sets, and make maps from maps and arrays.
var setFunctions = []declaration{
	declare("ARRAY_EXCEPT", derives(unify, array, array), keepElements(false)),
	declare("ARRAY_INTERSECT", derives(unify, array, array), keepElements(true)),
	declare("MAP_UNION", derives(unify, many(mapping)), typed(mapUnion)),
	declare("MAP_ENTRIES", derives(entriesType, mapping), unary(mapEntries)),
	declare("MAP_FROM_ARRAYS", derives(zippedType, array, array), typed(mapFromArrays)),
}

// keepElements gives the first array's elements, each once, that are or aren't in the second.
func keepElements(inSecond bool) compiler {
	return typed(func(env *Env, e *Expr, args []value.Value) (value.Value, error) {
		element := e.Type.Item(0)
		compare := func(a, b value.Value) int { return value.Compare(element, a, b) }
		second := copyItems(env, args[1].List())
		slices.SortFunc(second, compare)
		kept := slices.DeleteFunc(copyItems(env, args[0].List()), func(item value.Value) bool {
			_, found := slices.BinarySearchFunc(second, item, compare)
			return found != inSecond
		})
		return value.List(uniqueKeys(element, kept, 1)), nil
	})
}

func mapUnion(env *Env, e *Expr, args []value.Value) (value.Value, error) {
	all, err := arrayConcat(env, args)
	return value.List(uniqueKeys(e.Type.Item(0), all.List(), 2)), err
}

func entriesType(args []*Expr) (value.Type, error) {
	t := args[0].Type
	return value.ArrayType(value.RowType(value.Field{Name: "key", Type: t.Item(0)}, value.Field{Name: "value", Type: t.Item(1)})), nil
}

func mapEntries(env *Env, v value.Value) (value.Value, error) {
	entries := env.Arena.Items(len(v.List()) / 2)[:0]
	for entry := range slices.Chunk(v.List(), 2) {
		entries = append(entries, value.List(entry))
	}
	return value.List(entries), nil
}

func zippedType(args []*Expr) (value.Type, error) {
	return value.MapType(args[0].Type.Item(0), args[1].Type.Item(0)), nil
}

func mapFromArrays(env *Env, e *Expr, args []value.Value) (value.Value, error) {
	keys, values := args[0].List(), args[1].List()
	if len(keys) != len(values) {
		return value.Null, fmt.Errorf("MAP_FROM_ARRAYS was given %d keys and %d values", len(keys), len(values))
	}
	items, err := newItems(env, 2*len(keys))
	if err != nil {
		return value.Null, err
	}
	for i, key := range keys {
		items = append(items, key, values[i])
	}
	return value.List(uniqueKeys(e.Type.Item(0), items, 2)), nil
}
