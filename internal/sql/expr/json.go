package expr

import (
	"encoding/json"
	"fmt"
	"strings"

	"pgweir/internal/sql/value"
)

var jsonFunctions = []declaration{
	declare("JSON_VALUE", takes(value.StringType, text, text), jsonValue),
	declare("JSON_VALUE", derives(jsonValueType, text, text, anything, constantText, anything, constantText, anything).
		described("STRING, STRING with RETURNING, ON EMPTY and ON ERROR"), jsonValue),
	declare("IS JSON", takes(value.BooleanType, text, constantText), nullable(isJSON)),
	declare("JSON_UNQUOTE", takes(value.StringType, text), unary(jsonUnquote)),
}

func validJSON(env *Env, s string) bool { return json.Valid(append(env.Arena.Buffer(len(s)), s...)) }

func isContainer(found string) bool { return found != "" && (found[0] == '{' || found[0] == '[') }

func jsonValueType(args []*Expr) (t value.Type, err error) {
	t = args[2].Type
	if t.Kind == value.KindNull {
		t = value.StringType
	}
	if t.Kind != value.KindString && textParser(t) == nil {
		return t, fmt.Errorf("RETURNING %s is not possible; return a scalar, or use JSON_QUERY", t)
	}
	for i := 2; i < len(args) && err == nil; i += 2 {
		args[i], err = Cast(args[i], t)
	}
	return t, err
}

func jsonValue(e *Expr, args []Eval) (Eval, error) {
	const onEmpty, onError = 3, 5 // where each behaviour is, with its default after it
	for i := onEmpty; i < len(e.Args); i += 2 {
		if _, err := keyword(e.Args[i], map[string]bool{"NULL": true, "ERROR": true, "DEFAULT": true}); err != nil {
			return nil, err
		}
	}
	prepare, err := cachedParser(e.Args[1], compileJSONPath)
	convert := textParser(e.Type)
	return onAll(e, args, true, func(env *Env, v []value.Value) (value.Value, error) {
		if v[0].IsNull() || v[1].IsNull() {
			return value.Null, nil
		}
		path, err := prepare(v[1].Text())
		behaviour := onError
		if err == nil {
			if found := findJSON(env, path, v); found != "" && found != "null" && !isContainer(found) {
				result := value.String(unquoteJSON(found))
				ok := true
				if convert != nil {
					result, ok = convert(env, result)
				}
				if ok {
					return result, nil
				}
			} else if path.lax {
				behaviour = onEmpty
			}
		}
		switch {
		case err != nil || len(v) == 2 || v[behaviour].Text() == "NULL":
			return value.Null, err
		case v[behaviour].Text() == "DEFAULT":
			return v[behaviour+1], nil
		default:
			return value.Null, fmt.Errorf("JSON_VALUE finds no %s at %s in %s", e.Type, describeArgument(e.Args[1], v[1]), quote(v[0].Text()))
		}
	}), err
}

// findJSON returns the text at the path in a call's first argument, or "".
func findJSON(env *Env, path jsonPath, args []value.Value) string {
	if !validJSON(env, args[0].Text()) {
		return ""
	}
	return path.find(args[0].Text())
}

func isJSON(env *Env, _ *Expr, args []value.Value) (value.Value, error) {
	if args[0].IsNull() || !validJSON(env, args[0].Text()) {
		return value.Bool(false), nil
	}
	switch s := strings.TrimSpace(args[0].Text()); args[1].Text() {
	case "OBJECT":
		return value.Bool(s[0] == '{'), nil
	case "ARRAY":
		return value.Bool(s[0] == '['), nil
	case "SCALAR":
		return value.Bool(!isContainer(s)), nil
	default:
		return value.Bool(true), nil
	}
}

// jsonUnquote, like Flink's, asks only that the text begins with a valid JSON string, so further
// quotes inside it need no escape.
func jsonUnquote(_ *Env, v value.Value) (value.Value, error) {
	s := v.Text()
	if len(s) < 2 || s[0] != '"' || s[len(s)-1] != '"' {
		return v, nil
	}
	var contents string
	if json.NewDecoder(strings.NewReader(s)).Decode(&contents) != nil {
		return v, nil
	}
	if json.Unmarshal([]byte(`"`+escapeBareQuotes.Replace(s[1:len(s)-1])+`"`), &contents) != nil {
		return v, nil
	}
	return value.String(contents), nil
}

var escapeBareQuotes = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `"`, `\"`)
