package encode

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/value"
)

func TestChangeEvents(t *testing.T) {
	columns := []value.Field{{Name: "text", Type: value.StringType}, {Name: "n", Type: value.BigIntType}}
	open := func(omitNulls string) *Encoder {
		options := map[string]string{"format": "debezium-json", "debezium-json.encode.ignore-null-fields": omitNulls}
		encoder, err := New(options, columns, nil, false, "topic", time.UTC, slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		return encoder
	}
	plain, sparse := open("false"), open("true")
	row := []value.Value{value.String("{"), value.Null}

	written, err := plain.Value(t.Context(), nil, row)
	require.NoError(t, err)
	require.Equal(t, `{"before":null,"after":{"text":"{","n":null},"op":"c"}`, string(written))
	require.Equal(t, `{"before":{"text":"{","n":null},"after":null,"op":"d"}`, string(plain.Retraction(nil, written)))
	require.Equal(t, `{"before":{"text":"{","n":null},"op":"d"}`, string(sparse.Retraction(nil, written)))

	written, err = sparse.Value(t.Context(), nil, row)
	require.NoError(t, err)
	require.Equal(t, `{"after":{"text":"{"},"op":"c"}`, string(written))

	err = Check(map[string]string{"format": "debezium-json", "debezium-json.schema-include": "true"}, columns, nil, false)
	require.ErrorContains(t, err, "without their schema")
}
