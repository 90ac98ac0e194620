package local

// OneRow returns a generator of a single row without columns, which constants are selected from.
// Since it is a log like any other, its offset says whether they have been written.
func OneRow() *Generator {
	return &Generator{Rows: 1, write: func(dst []byte, _ moment) []byte { return append(dst, "{}"...) }}
}
