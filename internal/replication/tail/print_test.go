package tail

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTable(t *testing.T) {
	var out strings.Builder
	show := Table(&out)
	require.NoError(t, show([]byte(`{"change":"published","table":"a","row":{"z":"é","list":[1]}}
{"change":"deleted","table":"a","row":{"z":null,"list":"\u202e"}}
`)))
	require.NoError(t, show([]byte(`{"change":"deleted","table":"b","row":{"n":1}}`+"\n")))
	require.Equal(t, `
a          z     list
published  é     [1]
deleted    NULL  \u202e

b        n
deleted  1
`, out.String())
	require.Error(t, show([]byte("{\n")))
}
