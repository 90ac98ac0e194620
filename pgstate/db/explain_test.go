package db_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/pgstate/db"
)

func TestExplainKeepsWhatWasAddedToAnExplainedError(t *testing.T) {
	explained := db.Explain(fmt.Errorf("receive message failed: %w", io.ErrUnexpectedEOF))
	require.EqualError(t, explained, "Postgres has closed the connection")

	again := db.Explain(fmt.Errorf("table public.orders: %w", explained))
	require.EqualError(t, again, "table public.orders: Postgres has closed the connection")
	require.ErrorIs(t, again, io.ErrUnexpectedEOF)
}
