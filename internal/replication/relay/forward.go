package relay

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication"
	"pgweir/internal/replication/outbox"
	"pgweir/pgstate/slotstore"
)

// longestTransaction is how long a Kafka transaction grows under backlog.
const longestTransaction = time.Second

// forwarder sends the records of one replication connection.
type forwarder struct {
	*Relay
	conn      *pgx.Conn
	secret    outbox.Secret
	stored    slotstore.Relayed
	producers map[string]*producer // by their messages' prefix
	last      replication.LSN      // of the last genuine message
}

// forward sends the stream's records until it fails.
func (r *Relay) forward(ctx context.Context, conn *pgx.Conn, stream *replication.Stream) error {
	position, err := replication.Confirmed(ctx, conn, r.slot)
	if err != nil {
		return err
	}
	f := &forwarder{Relay: r, conn: conn, producers: map[string]*producer{}}
	defer f.close()
	if err := f.open(ctx); err != nil {
		return err
	}
	started := time.Now()
	committed := started
	acked := position
	inTransaction := false
	for {
		event, err := stream.Next()
		if err != nil {
			return err
		}
		switch {
		case event.Kind == replication.Begin:
			inTransaction = true
		case event.Kind == replication.Commit, event.Kind == replication.Keepalive && !inTransaction:
			inTransaction = false
			position = max(position, event.Position)
		case event.Kind == replication.Message:
			if err := f.send(event.Logged()); err != nil {
				return err
			}
		}
		if (inTransaction || stream.Buffered()) && time.Since(committed) < longestTransaction {
			continue
		}
		if err := f.commit(ctx); err != nil {
			return err
		}
		committed = time.Now()
		// The first keepalives come before a record that can't be sent, and prove nothing.
		if committed.Sub(started) > time.Second {
			r.Clear()
		}
		stream.Ack(position)
		if position > acked && r.draining.Load() {
			stream.ReplyNow()
		}
		acked = position
	}
}

// open makes the producers, and finds out how far each topic has been written.
func (f *forwarder) open(ctx context.Context) (err error) {
	f.secret, err = f.store.MessageSecret(ctx)
	if err != nil {
		return err
	}
	f.stored, err = f.store.ReadRelayed(ctx, purpose)
	if err != nil {
		return err
	}
	witnesses, err := f.store.ReadWitnesses(ctx, purpose)
	if err != nil {
		return err
	}
	for prefix, topic := range f.topics {
		p, err := newProducer(topic, fmt.Sprintf("pgweir-%.100s-%s-%s", f.name, f.store.UUID(), topic.Topic))
		if err != nil {
			return fmt.Errorf("topic %s on %s: %w", topic.Topic, topic.Kafka, err)
		}
		f.producers[prefix] = p
		if err := p.resume(f.stored, witnesses[topic.Topic]); err != nil {
			return p.withTopic(err)
		}
	}
	return f.checkRestored(ctx)
}

// checkRestored refuses a log that has been put back to before what Kafka has, since the
// job's next messages would be taken for sent.
func (f *forwarder) checkRestored(ctx context.Context) error {
	end, err := replication.LogEnd(ctx, f.conn)
	if err != nil {
		return err
	}
	for _, p := range f.producers {
		if p.sent > end {
			return replication.Stop("topic %s has the job's records up to %s of Postgres' log, which ends at %s, as after a restore; "+
				"to compute and send everything again: pgweir reset %s", p.topic, p.sent, end, f.name)
		}
	}
	return nil
}

func (f *forwarder) close() {
	for _, p := range f.producers {
		p.close()
	}
}

// send passes a message to its topic's producer, if the job has written it.
func (f *forwarder) send(message outbox.Logged) error {
	prefix := message.Prefix
	unsigned := false
	if message.Position <= f.stored.UnsignedUntil {
		prefix, unsigned = strings.CutPrefix(prefix, f.stored.UnsignedKey)
	}
	p := f.producers[prefix]
	if p == nil {
		return f.checkForeign(message)
	}
	content := message.Content
	genuine := unsigned
	if !unsigned {
		content, genuine = f.secret.Open(message)
	}
	if !genuine {
		f.warnUnsigned.Do(func() {
			f.Log.Warn("passing over messages in Postgres' log that are in the job's name and lack its signature", "first", message.Position)
		})
		return nil
	}
	f.last = message.Position
	return p.send(message.Position, content)
}

// commit ends the open Kafka transactions, and then copies their position to Postgres.
func (f *forwarder) commit(ctx context.Context) error {
	if err := f.storeWitnesses(ctx); err != nil {
		return err
	}
	for _, p := range f.producers {
		if err := p.commit(); err != nil {
			return err
		}
	}
	if f.last <= f.stored.Sent {
		return nil
	}
	f.admitted = true
	f.stored.Sent = f.last
	return f.store.WriteSent(ctx, f.conn, purpose, f.last)
}

// storeWitnesses notes a record of each open transaction in Postgres.
func (f *forwarder) storeWitnesses(ctx context.Context) error {
	witnesses := map[string]slotstore.Witness{}
	for _, p := range f.producers {
		if p.inTransaction() {
			witnesses[p.topic] = p.openWitness()
		}
	}
	if len(witnesses) == 0 {
		return nil
	}
	return f.store.WriteWitnesses(ctx, f.conn, purpose, witnesses)
}

// noRecords is content that is not a list of records.
const noRecords = "!"

// stopUnsignedRelays keeps an instance from before the schema had a secret, which may
// still be reading the slot, from acknowledging signed messages that it has passed over.
// Such an instance exits at an unsigned message that holds no records, so one is written.
func (r *Relay) stopUnsignedRelays(ctx context.Context, conn *pgx.Conn) error {
	stored, err := r.store.ReadRelayed(ctx, purpose)
	if err != nil || stored.UnsignedKey == "" || stored.Sent > stored.UnsignedUntil {
		return err
	}
	for prefix := range r.topics {
		if err := replication.Scan(ctx, conn, `SELECT pg_logical_emit_message(true, $1, $2::text)`, []any{stored.UnsignedKey + prefix, noRecords}, nil); err != nil {
			return err
		}
	}
	return nil
}
