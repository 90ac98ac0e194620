package expr

import (
	"bytes"
	"encoding/json"
	"fmt"

	"pgweir/internal/sql/value"
)

// With any clause, JSON_QUERY takes all of these arguments. The third is a NULL of its type.
const (
	queryWrapperAt = 3 + iota // WITHOUT, CONDITIONAL or UNCONDITIONAL
	queryOnEmptyAt            // NULL, EMPTY ARRAY, EMPTY OBJECT or ERROR
	queryOnErrorAt
)

var jsonQueries = []declaration{
	declare("JSON_EXISTS", takes(value.BooleanType, text, text, optional(constantText)), withPattern(compileJSONPath, jsonExists)),
	declare("JSON_QUERY", takes(value.StringType, text, text), jsonQuery),
	declare("JSON_QUERY", derives(jsonQueryType, text, text, anything, constantText, constantText, constantText).
		described("STRING, STRING with RETURNING, WRAPPER, ON EMPTY and ON ERROR"), jsonQuery),
}

// jsonExists takes what to give on an error, which is a strict path that finds nothing.
func jsonExists(env *Env, path jsonPath, args []value.Value) (value.Value, error) {
	found := findJSON(env, path, args)
	if exists := found != "" && found != "null"; exists || path.lax || len(args) == 2 {
		return value.Bool(exists), nil
	}
	switch args[2].Text() {
	case "UNKNOWN":
		return value.Null, nil
	case "ERROR":
		return value.Null, fmt.Errorf("JSON_EXISTS finds nothing at %s in %s", quote(args[1].Text()), quote(args[0].Text()))
	default:
		return value.Bool(args[2].Text() == "TRUE"), nil
	}
}

func jsonQueryType(args []*Expr) (value.Type, error) {
	t := args[2].Type
	switch {
	case t.Kind == value.KindString:
		return t, nil
	case !t.Equal(value.ArrayType(value.StringType)):
		return t, fmt.Errorf("RETURNING %s is not possible; return STRING or ARRAY<STRING>", t)
	case args[queryOnEmptyAt].Value.Text() == "EMPTY OBJECT" || args[queryOnErrorAt].Value.Text() == "EMPTY OBJECT":
		return t, fmt.Errorf("an EMPTY OBJECT is no %s; use EMPTY ARRAY", t)
	default:
		return t, nil
	}
}

func jsonQuery(e *Expr, args []Eval) (Eval, error) {
	clause := func(at int, otherwise string) string {
		if at < len(e.Args) {
			return e.Args[at].Value.Text()
		}
		return otherwise
	}
	wrapper := clause(queryWrapperAt, "WITHOUT")
	query := withPattern(compileJSONPath, func(env *Env, path jsonPath, v []value.Value) (value.Value, error) {
		found := wrapJSON(findJSON(env, path, v), wrapper)
		behaviour := clause(queryOnErrorAt, "NULL")
		switch {
		case isContainer(found) && (found[0] == '[' || !e.Type.IsNested()):
			return jsonResult(env, e.Type, found)
		case path.lax && !isContainer(found):
			behaviour = clause(queryOnEmptyAt, "NULL")
		}
		switch behaviour {
		case "EMPTY ARRAY":
			return jsonResult(env, e.Type, "[]")
		case "EMPTY OBJECT":
			return jsonResult(env, e.Type, "{}")
		case "ERROR":
			return value.Null, fmt.Errorf("JSON_QUERY finds nothing that it can return at %s in %s", quote(v[1].Text()), quote(v[0].Text()))
		default:
			return value.Null, nil
		}
	})
	return query(&Expr{Args: e.Args[:2]}, args[:2])
}

// wrapJSON puts what a path has found in an array, if a WRAPPER clause asks for that.
func wrapJSON(found, wrapper string) string {
	if found == "" || found == "null" || wrapper == "WITHOUT" || wrapper == "CONDITIONAL" && found[0] == '[' {
		return found
	}
	return "[" + found + "]"
}

// jsonResult returns an object or an array as a STRING, or an array as an ARRAY<STRING>.
func jsonResult(env *Env, t value.Type, container string) (value.Value, error) {
	compact := bytes.NewBuffer(env.Arena.Buffer(len(container)))
	if err := json.Compact(compact, []byte(container)); err != nil {
		return value.Null, fmt.Errorf("JSON_QUERY finds %s, which is not valid JSON", quote(container))
	}
	result, err := textResult(env, compact.Bytes())
	if err != nil || !t.IsNested() {
		return result, err
	}
	var items []value.Value
	for item, rest := nextJSON(result.Text()[1:]); item != ""; item, rest = nextJSON(rest) {
		if len(items) == maxItems {
			return value.Null, errTooLong
		}
		element, _ := orNull(value.String(unquoteJSON(item)), item != "null")
		items = append(items, element)
	}
	return value.List(items), nil
}
