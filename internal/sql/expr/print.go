package expr

import (
	"fmt"
	"regexp"
	"strings"

	"pgweir/internal/sql/value"
)

var plainName = regexp.MustCompile(`^[\pL_][\pL\d_$.]*$`)

// String spells e much as SQL would. Jobs store this text to notice edits, so
// a change of spelling makes every running job look edited.
func (e *Expr) String() string {
	switch e.Op {
	case OpColumn:
		if plainName.MatchString(e.Name) {
			return e.Name
		}
		return "`" + strings.ReplaceAll(e.Name, "`", "``") + "`"
	case OpLiteral:
		return spell(e.Type, e.Value)
	}
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.String()
		if arg.isOperator() && (e.isOperator() || i == 0 && (e.Op == "FIELD" || e.Op == "ITEM")) {
			args[i] = "(" + args[i] + ")"
		}
	}
	switch {
	case e.Op == opCast || e.Op == opTryCast || e.Op == opAssign:
		return fmt.Sprintf("%s(%s AS %s)", e.Op, args[0], e.Type)
	case e.Op == "FIELD":
		return args[0] + "." + Column(0, e.Args[1].Value.Text(), e.Type).String()
	case e.Op == "ITEM":
		return args[0] + "[" + args[1] + "]"
	case e.Op == "CASE":
		text := []string{"CASE"}
		for ; len(args) > 1; args = args[2:] {
			text = append(text, "WHEN", args[0], "THEN", args[1])
		}
		return strings.Join(append(text, "ELSE", args[0], "END"), " ")
	case e.Op == "OVERLAPS":
		return fmt.Sprintf("((%s, %s) OVERLAPS (%s, %s))", args[0], args[1], args[2], args[3])
	case (e.Op == "JSON_VALUE" || e.Op == "JSON_QUERY") && len(args) > 2:
		return fmt.Sprintf("%s(%s RETURNING %s)", e.Op, strings.Join(args, ", "), e.Type)
	case e.Op == "IS JSON":
		return args[0] + " IS JSON " + e.Args[1].Value.Text()
	case !e.isOperator():
		return e.Op + "(" + strings.Join(args, ", ") + ")"
	case e.Op == "IN":
		return args[0] + " IN (" + strings.Join(args[1:], ", ") + ")"
	case e.Op == "BETWEEN":
		return args[0] + " BETWEEN " + args[1] + " AND " + args[2]
	case len(args) == 3 && (e.Op == "LIKE" || e.Op == "SIMILAR TO"):
		return args[0] + " " + e.Op + " " + args[1] + " ESCAPE " + args[2]
	case len(args) > 1:
		return strings.Join(args, " "+e.Op+" ")
	case strings.HasPrefix(e.Op, "IS "):
		return args[0] + " " + e.Op
	case e.Op == "NOT":
		return "NOT " + args[0]
	default:
		return e.Op + args[0]
	}
}

func (e *Expr) isOperator() bool {
	switch e.Op {
	case "AND", "OR", "NOT", "IN", "BETWEEN", "LIKE", "SIMILAR TO":
		return true
	}
	return strings.HasPrefix(e.Op, "IS ") || strings.ContainsAny(e.Op, "+-*/%=<>|")
}

func spell(t value.Type, v value.Value) string {
	text := string(value.AppendText(nil, t, v, nil))
	switch {
	case v.IsNull() || t.IsExact() || t.Kind == value.KindBoolean:
		return text
	case t.IsFloat() && !strings.ContainsAny(text, "ENI"):
		return text + "E0"
	case t.IsFloat():
		return text
	case t.Kind == value.KindString:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case t.Kind == value.KindBytes:
		return fmt.Sprintf("x'%X'", text)
	case t.Kind == value.KindInterval:
		seconds := string(value.AppendText(nil, value.DecimalType(19, 6), v, nil))
		return fmt.Sprintf("INTERVAL '%s' SECOND", strings.TrimSuffix(strings.TrimRight(seconds, "0"), "."))
	case t.Kind == value.KindMonths:
		return fmt.Sprintf("INTERVAL '%d' MONTH", v.Int())
	case t.IsNested():
		items := make([]string, len(v.List()))
		for i, item := range v.List() {
			items[i] = spell(t.Item(i), item)
		}
		return fmt.Sprintf("%s(%s)", t.Kind, strings.Join(items, ", "))
	default:
		return fmt.Sprintf("%s '%s'", t.Kind, text)
	}
}
