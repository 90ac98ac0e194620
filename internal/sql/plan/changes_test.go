package plan_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"pgweir/internal/sql/plan"
)

func TestEveryQueryTakesChanges(t *testing.T) {
	for _, query := range []string{
		"(n) SELECT MAX(v) FROM changes",
		"(n) SELECT COUNT(*) FROM changes WHERE ts < LOCALTIMESTAMP",
		"(n) SELECT COUNT(*) FROM SESSION(TABLE changes, DESCRIPTOR(ts), INTERVAL '1' HOUR) GROUP BY window_start, window_end",
		"SELECT ts, UUID(), v FROM changes",
	} {
		stages := compile(t, into+query).Stages
		require.NotNil(t, stages[0].Changes, query)
		require.Equal(t, len(stages), stages[0].Number, "it comes after the stages that the definition numbers")
	}
}

func TestStoredRowsKeepTheirKeys(t *testing.T) {
	job := func(columns string) *plan.Job {
		return compile(t, "CREATE TABLE d ("+columns+") WITH ("+kafka+"'topic' = 't', 'format' = 'debezium-json');"+into+"(n) SELECT COUNT(k) FROM d")
	}
	kind := func(edited *plan.Job, stored plan.Definition) plan.ChangeKind {
		change, err := edited.Compare(stored)
		require.NoError(t, err)
		return change.Kind
	}
	keyless, keyed := job("k STRING").Definition, job("k STRING PRIMARY KEY NOT ENFORCED")
	require.Equal(t, plan.ChangedIdentity, kind(keyed, keyless))

	wider := job("k STRING, more INT")
	require.Equal(t, plan.Unchanged, kind(wider, keyless))
	wider.Resume(keyless)
	require.Equal(t, []string{"k"}, wider.Sources[0].Schema.Identifying)
	require.False(t, wider.Definition.InheritsRows)

	released := plan.Definition{Identity: keyless.Identity, Before: keyless.Before, After: keyless.After}
	require.Equal(t, plan.Unchanged, kind(keyed, released))
	keyed.Resume(released)
	require.True(t, keyed.Definition.InheritsRows)
}
