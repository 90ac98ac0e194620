package deadletter

import (
	"context"

	"pgweir/pgstate/db"
	"pgweir/pgstate/trend"
)

// purgeRecords is how many records a purge looks at in one transaction, during which the job can't commit.
const purgeRecords = 5000

// Purged counts what a purge has done.
type Purged struct {
	Records int64 `json:"purged"`                 // that have lost a letter
	Kept    int64 `json:"kept_for_other_inserts"` // those of them that still have one
}

// Purge deletes the selected letters, except those that a running job adds meanwhile. After an
// error, it returns what it has deleted so far.
func (s *Selection) Purge(ctx context.Context) (total Purged, err error) {
	var done, last int64
	err = s.conn.Use(ctx, func(tx *db.Tx) error {
		return tx.Query(lastIDTemplate.Render(s.filter), []any{s.job}, []any{&last}, nil)
	})
	if err != nil {
		return total, err
	}
	sql := purgeTemplate.Render(s.filter)
	for done < last {
		var purged Purged
		// The job's lock keeps out a replay, which takes rows and stores them again.
		err := s.conn.Locked(ctx, s.job, func(tx *db.Tx) error {
			return tx.Query(sql, s.arguments(done, last, purgeRecords), []any{&done, &purged.Records, &purged.Kept}, nil)
		})
		if err != nil {
			return total, err
		}
		total.Records += purged.Records
		total.Kept += purged.Kept
	}
	return total, s.conn.Locked(ctx, s.job, s.updateHealth)
}

// updateHealth ends the warnings about letters that are gone. Running instances read the
// job's trends in their next commit.
func (s *Selection) updateHealth(tx *db.Tx) error {
	var trends trend.Trends
	var warnings []string
	if err := tx.Query(readHealthSQL, []any{s.job}, []any{&trends, &warnings}, nil); err != nil {
		return err
	}
	warnings, err := trends.ForgetPurged(warnings, s.filter.Late, func(insert string, most int64) (left int64, err error) {
		err = tx.Query(countLeftTemplate.Render(s.filter), []any{s.job, insert, most}, []any{&left}, nil)
		return left, err
	})
	if err != nil {
		return err
	}
	_, err = tx.Exec(writeHealthSQL, s.job, trends, warnings)
	return err
}
