package pgstate

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"
)

// prepare has the server keep the statements that nearly every commit runs, which take
// longer to plan than to run.
func (s *session) prepare() error {
	// A pooler gives its clients process ids of its own, and may change the server's
	// session between transactions.
	var pid uint32
	if err := s.query(fixed("process id"), nil, []any{&pid}, nil); err != nil || pid != s.conn.PgConn().PID() {
		return err
	}
	s.prepared = map[string]*pgconn.StatementDescription{}
	for _, name := range []string{
		"settings", "lock", "locked", "read job", "read offsets", "read stages", "read waiting",
		"find slices", "touch slices", "list slices", "write offsets", "advance stage", "advance job",
	} {
		if err := s.prepareOnce(fixed(name)); err != nil {
			return err
		}
	}
	return nil
}

// prepareOnce has the server keep a statement, if the connection keeps any.
func (s *session) prepareOnce(sql string) error {
	if s.prepared == nil || s.prepared[sql] != nil {
		return nil
	}
	return s.call(func(ctx context.Context) (err error) {
		s.prepared[sql], err = s.conn.Prepare(ctx, sql, sql)
		return err
	})
}
