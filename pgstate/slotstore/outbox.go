package slotstore

import (
	"context"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"pgweir/internal/replication/outbox"
	"pgweir/pgstate/db"
)

// MessageSecret returns the key that the messages of a database's jobs are signed with.
func MessageSecret(ctx context.Context, url string) (secret outbox.Secret, err error) {
	err = db.Visit(ctx, url, func(tx *db.Tx) error {
		return tx.Query(messageSecretSQL, nil, []any{(*[]byte)(&secret)}, nil)
	})
	switch {
	case db.HasCode(err, db.CodeNoRight):
		return nil, db.Stopf("%w; the role needs SELECT on pgweir.message_secret", err)
	case db.HasCode(err, db.CodeNoTable):
		return nil, db.Stopf("the schema pgweir is older than this program; run the job with this program first")
	}
	return secret, err
}

// Relayed is what a job's relay keeps in Postgres.
type Relayed struct {
	Sent pglogrepl.LSN // the messages up to here are in Kafka
	// The messages up to UnsignedUntil are from before the schema had a secret. In place
	// of a signature, they have UnsignedKey before their prefix.
	UnsignedKey   string
	UnsignedUntil pglogrepl.LSN
}

// ReadRelayed returns what is kept with the job's slot for a purpose. It may be called
// from any goroutine.
func (s *Store) ReadRelayed(ctx context.Context, purpose string) (relayed Relayed, err error) {
	err = db.Visit(ctx, s.url, func(tx *db.Tx) error {
		return tx.Query(readRelayedSQL, []any{s.uuid, purpose}, []any{&relayed.Sent, &relayed.UnsignedKey, &relayed.UnsignedUntil}, nil)
	})
	return relayed, err
}

// SentUntil returns Relayed.Sent for a job's slot, and whether the job has made that slot.
func SentUntil(ctx context.Context, url string, job outbox.Job, purpose string) (sent pglogrepl.LSN, hasSlot bool, err error) {
	err = db.Visit(ctx, url, func(tx *db.Tx) error {
		return tx.Query(readSentSQL, []any{string(job), purpose}, []any{&sent, &hasSlot}, nil)
	})
	return sent, hasSlot, db.AtStart(err)
}

// WriteSent moves Relayed.Sent on. It follows each Kafka transaction, so it takes a
// connection that the caller keeps open.
func (s *Store) WriteSent(ctx context.Context, conn *pgx.Conn, purpose string, position pglogrepl.LSN) error {
	ctx, cancel := context.WithTimeout(ctx, db.FirstTimeout)
	defer cancel()
	_, err := conn.Exec(ctx, writeSentSQL, s.uuid, purpose, position.String())
	return err
}

// MessageSecret returns the key that the job's messages are signed with. It may be
// called from any goroutine.
func (s *Store) MessageSecret(ctx context.Context) (outbox.Secret, error) {
	return MessageSecret(ctx, s.url)
}
