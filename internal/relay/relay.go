// Package relay sends on to Kafka the records that a job's commits have left in
// Postgres' log.
//
// A job's commits take turns, so the positions of its messages only grow. Each Kafka
// transaction holds the position of its last message, and the slot is acknowledged
// only after that. Whatever a crash makes the slot deliver again is thus known to have
// been sent, and a consumer that reads committed records sees each once. Postgres lets
// one process read a slot, and that one fences the producers before it.
package relay

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/plan"
	"pgweir/internal/replication"
	"pgweir/pgstate"
)

const (
	purpose = "Kafka sinks"
	// longestTransaction is how long a Kafka transaction grows under backlog.
	longestTransaction = time.Second
	standbyPoll        = 500 * time.Millisecond
	drainPoll          = 25 * time.Millisecond
)

// Relay is one process' part in relaying a job's records.
type Relay struct {
	*replication.Waiter
	name   string
	store  *pgstate.Store
	server *replication.Server
	slot   string
	key    string
	topics map[string]*plan.TopicSink // by their messages' prefix
}

// Open makes the job's slot at its first start, and must return before its first
// commit. It returns nil if the job has no Kafka sink.
func Open(ctx context.Context, job *plan.Job, store *pgstate.Store, log *slog.Logger) (*Relay, error) {
	r := &Relay{Waiter: &replication.Waiter{Log: log, Subject: "sending to Kafka"}, name: job.Name, store: store, topics: map[string]*plan.TopicSink{}}
	for _, sink := range job.Sinks {
		if sink.Topic == nil {
			continue
		}
		prefix := store.UUID().TopicPrefix(sink.Topic.Topic)
		if other := r.topics[prefix]; other != nil && other.Kafka.String() != sink.Topic.Kafka.String() {
			return nil, replication.Stop("two sinks write a topic named %q on different brokers; rename one, or make two jobs", other.Topic)
		}
		r.topics[prefix] = sink.Topic
	}
	if len(r.topics) == 0 {
		return nil, nil
	}
	var err error
	if r.server, err = replication.NewServer(job.Postgres); err != nil {
		return nil, err
	}
	err = r.Retry(ctx, func() error {
		return replication.AtStart(r.server.Visit(ctx, func(conn *pgx.Conn) (err error) {
			if err := replication.Check(ctx, conn); err != nil {
				return err
			}
			if r.key, err = pgstate.MessageKey(ctx, job.Postgres, store.UUID()); err != nil {
				return err
			}
			slot, err := r.server.Provide(ctx, conn, store, r.Waiter, purpose, store.UUID().SlotPrefix()+"relay", "")
			if r.slot = slot.Name; err == nil {
				_, err = replication.Confirmed(ctx, conn, r.slot)
			}
			return r.explain(ctx, err)
		}))
	})
	if err != nil {
		return nil, fmt.Errorf("the job's Kafka sinks: %w", err)
	}
	return r, nil
}

// explain makes a Stop of a lost slot.
func (r *Relay) explain(ctx context.Context, err error) error {
	if !errors.Is(err, replication.ErrSlotLost) {
		return err
	}
	if _, err := r.store.ReadSlot(ctx, purpose); err != nil {
		return err // perhaps that the job has been reset
	}
	return replication.Stop("the replication slot %s can't deliver the records that are yet to be sent to Kafka: %w; "+
		"to compute and send everything again: pgweir reset %s", r.slot, err, r.name)
}

// Run relays whenever no other instance does, until ctx ends or a person is needed.
func (r *Relay) Run(ctx context.Context) error {
	return r.Retry(ctx, func() error {
		return r.explain(ctx, r.server.Visit(ctx, func(conn *pgx.Conn) error { return r.lead(ctx, conn) }))
	})
}

// lead waits until the slot is free, and then reads it.
func (r *Relay) lead(ctx context.Context, conn *pgx.Conn) error {
	for {
		var taken bool
		err := replication.Scan(ctx, conn, `SELECT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = $1 AND active)`, []any{r.slot}, &taken)
		if err != nil {
			return err
		}
		if !taken {
			break
		}
		r.Clear()
		if err := replication.Sleep(ctx, standbyPoll); err != nil {
			return err
		}
	}
	stream, err := r.server.Dial(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	if err := stream.Start(ctx, replication.Subscription{Slot: r.slot, Publication: r.slot, Messages: true}); err != nil {
		return err
	}
	position, err := replication.Confirmed(ctx, conn, r.slot)
	if err != nil {
		return err
	}
	replication.Hangup(conn.PgConn())
	return r.forward(stream, position)
}

// forward sends the stream's records until it fails.
func (r *Relay) forward(stream *replication.Stream, position replication.LSN) error {
	producers := map[string]*producer{}
	for prefix, topic := range r.topics {
		p, err := newProducer(topic, fmt.Sprintf("pgweir-%.100s-%s-%s", r.name, r.store.UUID(), topic.Topic))
		if err != nil {
			return fmt.Errorf("topic %s on %s: %w", topic.Topic, topic.Kafka, err)
		}
		defer p.close()
		producers[r.key+prefix] = p
	}
	started := time.Now()
	for open, committed := false, started; ; {
		event, err := stream.Next()
		if err != nil {
			return err
		}
		switch p := producers[event.Prefix]; {
		case event.Kind == replication.Begin:
			open = true
		case event.Kind == replication.Commit, event.Kind == replication.Keepalive && !open:
			open, position = false, max(position, event.Position)
		case event.Kind == replication.Message && p != nil:
			if err := p.send(event.Position, event.Content); err != nil {
				return err
			}
		}
		if (open || stream.Buffered()) && time.Since(committed) < longestTransaction {
			continue
		}
		for _, p := range producers {
			if err := p.commit(); err != nil {
				return err
			}
		}
		// The first keepalives come before a record that can't be sent, and prove nothing.
		if committed = time.Now(); committed.Sub(started) > time.Second {
			r.Clear()
		}
		stream.Ack(position)
	}
}

// Drain waits until all that has been committed so far is in Kafka, whichever instance
// sends it.
func (r *Relay) Drain(ctx context.Context) error {
	waiter := replication.Waiter{Log: r.Log, Subject: "finishing"}
	return waiter.Retry(ctx, func() error {
		end, err := r.server.Mark(ctx)
		if err != nil {
			return err
		}
		return r.server.Visit(ctx, func(conn *pgx.Conn) error {
			for {
				if sent, err := replication.Confirmed(ctx, conn, r.slot); err != nil || sent >= end {
					return r.explain(ctx, err)
				}
				if err := replication.Sleep(ctx, drainPoll); err != nil {
					return err
				}
			}
		})
	})
}
