package trouble

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRemedyNamesWhatTheProblemNames(t *testing.T) {
	require.Equal(t, "create the topic rides, or mend 'topic' in the job file", New("topic rides does not exist yet").Remedy)
	require.Contains(t, New("the commit is waiting for a lock on table totals, which process 42 holds").Remedy, "pg_terminate_backend(42)")
}

func TestProblemThatSaysWhatToDoGetsNoSecondRemedy(t *testing.T) {
	const problem = `table "totals" has no column "n"; to mend it: ALTER TABLE "totals" ADD COLUMN "n" bigint;`
	require.Equal(t, Trouble{Problem: problem}, New(problem))
	require.Empty(t, LogArgs(problem))
}
