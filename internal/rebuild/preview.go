package rebuild

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate/db"
	"pgweir/pgstate/edit"
	"pgweir/pgstate/schema"
	"pgweir/pgstate/shadow"
)

// Preview says what running a job file would do to the job that is stored. It writes nothing. Its
// error follows the text: it is why a rebuild would be refused, or why there is no telling.
func Preview(ctx context.Context, job *plan.Job) (string, error) {
	var text strings.Builder
	err := db.Visit(ctx, job.Postgres, func(tx *db.Tx) error {
		_, err := schema.FindJob(tx, job.Name)
		if errors.Is(err, schema.ErrNoJob) {
			fmt.Fprintf(&text, "Job %s has not run in this database, so it would start afresh.\n", job.Name)
			return nil
		}
		if err == nil {
			err = schema.RequireLatest(tx)
		}
		if err != nil {
			return err
		}
		change, err := edit.Assess(tx, job, false)
		if err != nil {
			return err
		}
		text.WriteString(verdict(change))
		if !change.NeedsRebuild(false) {
			return nil
		}
		return previewRebuild(tx, change, &text)
	})
	return text.String(), db.Redact(db.AtStart(err))
}

func verdict(change *edit.Edit) string {
	var what string
	switch {
	case change.Kind == plan.Unchanged:
		return fmt.Sprintf("Job %s means what it did when it last ran, and would resume.\n", change.Job.Name)
	case change.Kind == plan.ChangedIdentity:
		what = "needs a rebuild: run it with --rebuild"
	case change.Kind == plan.ChangedBefore:
		what = "needs a rebuild: run it with --rebuild, or with --accept-change to apply the edit from now on"
	case change.Republish:
		what = "would resume with its state, and publish its retained windows again"
	default:
		what = "would resume with its state"
	}
	return fmt.Sprintf("Job %s has been edited, and %s.\n\n%s\n", change.Job.Name, what, change.Explain())
}

func previewRebuild(tx *db.Tx, change *edit.Edit, text *strings.Builder) error {
	const patience = 20 * time.Second
	rebuild, err := shadow.Plan(tx, change, false)
	if err != nil {
		return err
	}
	history, err := rebuild.History(tx)
	if err != nil {
		return err
	}
	fmt.Fprintf(text, "\nThe rebuild would compute: %s\n", strings.Join(rebuild.InsertNames(), ", "))
	ctx, cancel := context.WithTimeout(tx.Context, patience)
	defer cancel()
	_, err = survey(ctx, rebuild, history, slog.New(slog.DiscardHandler))
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return errors.New("Kafka doesn't answer, or lacks a topic, so there is no telling how far back the rebuild would reach")
	}
	if err != nil {
		return err
	}
	if err := rebuild.Cut(); err != nil {
		return err
	}
	for _, sentence := range rebuild.Reach() {
		fmt.Fprintf(text, "  %s\n", sentence)
	}
	return nil
}
