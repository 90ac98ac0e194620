// Package statement makes SQL text. Whatever a user has named reaches a statement only
// through Ident or Literal, and data travels only as parameters. Each package keeps its own
// statements in its sql folder, and binds them to variables in its sql.go.
package statement
