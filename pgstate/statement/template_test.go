package statement

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMissingFragmentIsFoundAtParsing(t *testing.T) {
	const fragments = `{{define "columns"}}{{names .Columns}}{{end}}`
	table := &Relation{Columns: []Column{{Name: `odd"name`}}}
	require.Equal(t, `SELECT "odd""name"`, table.SQL(Parse[*Relation](`SELECT {{template "columns" .}}`, fragments)))
	require.Panics(t, func() { Parse[*Relation](`SELECT {{if .Keys}}{{- template "column" .}}{{end}}`, fragments) })
}
