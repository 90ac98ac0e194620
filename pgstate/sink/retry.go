package sink

import (
	"slices"

	"pgweir/internal/operator"
	"pgweir/pgstate/db"
	"pgweir/windows"
)

// Rows and records that were refused for want of a partition or of another row are tried
// again by the job. Each has a time for that, which moves on by half of its wait so far.

// RetryScope is which refused rows a commit tries again.
type RetryScope struct {
	All     bool // whatever they were refused for
	Waiting bool // all that wait, due or not
}

// Retry tries the stage's refused rows again, by having publish make them anew. An origin
// whose earlier row could not be deleted has Replaces set, and its Key.
func (p *Publisher) Retry(scope RetryScope, publish func([]operator.Origin) error) error {
	commit := p.sinks.Current
	if _, err := commit.Exec(readRefusalsSQL, p.sinks.job.Name, p.stage.Number, scope.All, scope.Waiting); err != nil {
		return err
	}
	// A row that is refused again is no news.
	defer func(refused int64) { commit.Outcome.Refused = refused }(commit.Outcome.Refused)
	var (
		refused []operator.Origin
		since   []db.ReachedTime
	)
	return commit.Fetch("refusals", func(fields [][]byte) {
		span := windows.Span{Start: db.DecodeMillis(fields[0]), End: db.DecodeMillis(fields[1])}
		refused = append(refused, operator.Origin{
			Span: span, Hash: db.BigintType.Decode(fields[2]).Int(), Stage: p.stage.Number,
			Key: slices.Clone(fields[4]), Replaces: fields[4] != nil,
		})
		since = append(since, db.ReachedTime(db.DecodeMillis(fields[3])))
	}, func() error {
		if len(refused) == 0 {
			return nil
		}
		columns := arraysOf(refused)
		if err := publish(refused); err != nil {
			return err
		}
		// A row that is refused again has been stored anew, and must not start its wait again.
		_, err := commit.Exec(putOffRefusalsSQL, p.sinks.job.Name, columns.stages, columns.starts, columns.ends, columns.hashes, since)
		refused = refused[:0]
		since = since[:0]
		return err
	})
}
