// Package relay sends on to Kafka the records that a job's commits have left in
// Postgres' log.
//
// A job's commits take turns, so the positions of its messages only grow. Each Kafka
// transaction holds the position of its last message, and the slot is acknowledged
// only after that. Whatever a crash makes the slot deliver again is thus known to have
// been sent, and a consumer that reads committed records sees each once. Kafka forgets
// the position after some days, so Postgres gets a copy, and before each commit a witness
// in case that copy is never made. Postgres lets one process read a slot, and that one
// fences the producers before it.
package relay

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
	"pgweir/internal/replication/outbox"
	"pgweir/internal/retry"
	"pgweir/internal/sql/plan"
	"pgweir/pgstate/slotstore"
)

const (
	purpose     = "Kafka sinks"
	standbyPoll = 500 * time.Millisecond
	drainPoll   = 25 * time.Millisecond
)

// Relay is one process' part in relaying a job's records.
type Relay struct {
	*replication.Waiter
	name         string
	store        *slotstore.Store
	server       *replication.Server
	slot         string
	topics       map[string]*plan.TopicSink // by their messages' prefix
	warnUnsigned sync.Once                  // warns of the first message without a signature
	admitted     bool                       // Kafka has taken a transaction of this process
	draining     atomic.Bool                // Drain is waiting for the slot to be acknowledged
}

// Open makes the job's slot at its first start, and must return before its first
// commit. It returns nil if the job has no Kafka sink.
func Open(ctx context.Context, job *plan.Job, store *slotstore.Store, log *slog.Logger) (*Relay, error) {
	r := &Relay{Waiter: &replication.Waiter{Log: log, Subject: "sending to Kafka"}, name: job.Name, store: store, topics: map[string]*plan.TopicSink{}}
	for _, sink := range job.Sinks {
		if !sink.WritesKafka() {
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
	r.server, err = replication.NewServer(job.Postgres)
	if err != nil {
		return nil, err
	}
	err = r.Retry(ctx, func() error {
		return replication.AtStart(r.server.Visit(ctx, func(conn *pgx.Conn) error {
			if err := replication.Check(ctx, conn); err != nil {
				return err
			}
			slot, err := r.server.Provide(ctx, conn, store, r.Waiter, replication.Request{Purpose: purpose, Name: slotName(store.UUID())})
			if err != nil {
				return err
			}
			r.slot = slot.Name
			if _, err := replication.Confirmed(ctx, conn, r.slot); err != nil {
				return r.explain(ctx, err)
			}
			return r.stopUnsignedRelays(ctx, conn)
		}))
	})
	if err != nil {
		return nil, fmt.Errorf("the job's Kafka sinks: %w", err)
	}
	return r, nil
}

func slotName(job outbox.Job) string { return job.SlotPrefix() + "relay" }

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
		err := r.server.Visit(ctx, func(conn *pgx.Conn) error { return r.lead(ctx, conn) })
		return r.explain(ctx, explainKafka(err, r.admitted))
	})
}

// lead waits until no other instance reads the slot, and then forwards its messages.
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
		if err := retry.Sleep(ctx, standbyPoll); err != nil {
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
	return r.forward(ctx, conn, stream)
}

// Drain waits until all that has been committed so far is in Kafka, whichever instance
// sends it.
func (r *Relay) Drain(ctx context.Context) error {
	r.draining.Store(true)
	defer r.draining.Store(false)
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
				if err := retry.Sleep(ctx, drainPoll); err != nil {
					return err
				}
			}
		})
	})
}
