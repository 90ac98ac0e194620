package operator

import "pgweir/internal/sql/value"

// Narrower is a Spec whose state stays right when an edit takes some of its aggregates away.
// The tables and columns that it still declares are kept, and the others are dropped. A
// numbered table or value is known again by its comment, and a partial by its name.
type Narrower interface {
	// Narrows reports whether that holds for the operator in this shape.
	Narrows(shape *Shape) bool
}

// Eraser is an Operator that has rows or keys in bytes, where SQL can't find a value. What is
// left in its typed columns is erased for it afterwards.
type Eraser interface {
	// Erase deletes what is stored of the input rows that match, and counts them. A row is its
	// keys and then its values. Erase emits nothing.
	Erase(matches func(row []value.Value) bool) (erased int64, err error)
}
