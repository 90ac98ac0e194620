package pgstate

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"pgweir/windows"
)

// prepare has the server keep the statements that nearly every commit runs, which take
// longer to plan than to run. A kept plan outlasts its table's growth, so these are
// only statements whose table has a single index.
func (s *Store) prepare(tx *session) error {
	// A pooler gives its clients process ids of its own, and may change the server's
	// session between transactions.
	var pid uint32
	if err := tx.query(fixed("process id"), nil, []any{&pid}, nil); err != nil || pid != tx.conn.PgConn().PID() {
		return err
	}
	var routine []string
	for _, name := range []string{
		"settings", "lock", "locked", "read job", "read offsets", "read stages",
		"find slices", "touch slices", "list slices", "write offsets", "advance stage", "advance job",
	} {
		routine = append(routine, fixed(name))
	}
	for _, st := range s.stages {
		if st.inputs == nil && st.window.Kind != windows.Session {
			routine = append(routine, st.state.sql("read"), st.state.sql("update"))
		}
	}
	tx.prepared = map[string]*pgconn.StatementDescription{}
	for _, sql := range routine {
		err := tx.call(func(ctx context.Context) (err error) {
			tx.prepared[sql], err = tx.conn.Prepare(ctx, sql, sql)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
