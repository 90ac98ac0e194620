package relay

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
	"pgweir/internal/replication/outbox"
	"pgweir/internal/retry"
	"pgweir/pgstate/schema"
	"pgweir/pgstate/slotstore"
)

// catchUpTimeout is how long a running relay gets to send what has been committed.
const catchUpTimeout = 20 * time.Second

// ErrUnsent means that a job's slot holds records that a reset would drop.
var ErrUnsent = errors.New("the job has records that are yet to be sent to Kafka; " +
	"run it until they are, or add --drop-unsent to reset it without them")

// CheckAllSent fails with ErrUnsent unless all that a job has committed is in Kafka. It
// passes a job without a slot, and a name that is no job's.
func CheckAllSent(ctx context.Context, url, name string) error {
	unsent, err := hasUnsent(ctx, url, name)
	if err == nil && unsent {
		return ErrUnsent
	}
	return err
}

func hasUnsent(ctx context.Context, url, name string) (unsent bool, err error) {
	job, err := schema.JobUUID(ctx, url, name)
	if errors.Is(err, schema.ErrNoJob) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	sent, hasSlot, err := slotstore.SentUntil(ctx, url, job, purpose)
	if err != nil || !hasSlot {
		return false, err
	}
	server, err := replication.NewServer(url)
	if err != nil {
		return false, err
	}
	err = server.Visit(ctx, func(conn *pgx.Conn) error {
		unsent, err = awaitOrPeek(ctx, server, conn, job, sent)
		return err
	})
	if errors.Is(err, replication.ErrSlotLost) {
		return false, nil
	}
	return unsent, err
}

// awaitOrPeek waits for the relay that is reading the slot, or if there is none, looks itself.
func awaitOrPeek(ctx context.Context, server *replication.Server, conn *pgx.Conn, job outbox.Job, sentUntil replication.LSN) (unsent bool, err error) {
	if _, err := replication.Confirmed(ctx, conn, slotName(job)); err != nil {
		return false, err
	}
	end, err := server.Mark(ctx)
	if err != nil {
		return false, err
	}
	for start := time.Now(); time.Since(start) < catchUpTimeout; {
		confirmed, err := replication.Confirmed(ctx, conn, slotName(job))
		if err != nil || confirmed >= end {
			return false, err
		}
		unsent, err = peek(ctx, server, job, sentUntil, end)
		if !replication.InUse(err) {
			return unsent, err
		}
		if err := retry.Sleep(ctx, 4*drainPoll); err != nil {
			return false, err
		}
	}
	return true, nil
}

// peek reports whether the slot has a message for a topic between two positions. It
// acknowledges nothing.
func peek(ctx context.Context, server *replication.Server, job outbox.Job, after, end replication.LSN) (bool, error) {
	stream, err := server.Dial(ctx)
	if err != nil {
		return false, err
	}
	defer stream.Close()
	if err := stream.Start(ctx, replication.Subscription{Slot: slotName(job), Publication: slotName(job), Messages: true}); err != nil {
		return false, err
	}
	for {
		event, err := stream.Next()
		if err != nil {
			return false, err
		}
		switch event.Kind {
		case replication.Message:
			// An unsigned message has a key before its prefix.
			isRecords := strings.Contains(event.Prefix, job.TopicPrefix("")) && string(event.Content) != noRecords
			if isRecords && event.Position > after {
				return true, nil
			}
		case replication.Commit:
			if event.Position >= end {
				return false, nil
			}
		default:
		}
	}
}
