package plan

import (
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/syntax"
)

// overCall binds a function with an OVER clause.
func (s *scope) overCall(e *syntax.Expr) (*expr.Expr, error) {
	return nil, e.Errorf("OVER windows are not supported")
}
