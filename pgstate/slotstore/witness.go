package slotstore

import (
	"context"
	"encoding/json"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5"

	"pgweir/pgstate/db"
)

const (
	readWitnessesSQL  = `SELECT witnesses FROM pgweir.replication_slots WHERE job_uuid = $1 AND purpose = $2`
	writeWitnessesSQL = `UPDATE pgweir.replication_slots SET witnesses = witnesses || $3::jsonb WHERE job_uuid = $1 AND purpose = $2`
)

// Witness is one record of a Kafka transaction. It is stored before the transaction
// commits, so that the topic can later show whether it did.
type Witness struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
	Producer  int64 `json:"producer"`
	Epoch     int16 `json:"epoch"`
	// The topic has the job's messages up to Before without the transaction, and up to After with it.
	Before pglogrepl.LSN `json:"before"`
	After  pglogrepl.LSN `json:"after"`
}

// ReadWitnesses returns each topic's last witness. It may be called from any goroutine.
func (s *Store) ReadWitnesses(ctx context.Context, purpose string) (witnesses map[string]Witness, err error) {
	err = db.Visit(ctx, s.url, func(tx *db.Tx) error {
		return tx.Query(readWitnessesSQL, []any{s.uuid, purpose}, []any{&witnesses}, nil)
	})
	return witnesses, err
}

// WriteWitnesses replaces the witnesses of some topics, on a connection that the caller keeps open.
func (s *Store) WriteWitnesses(ctx context.Context, conn *pgx.Conn, purpose string, witnesses map[string]Witness) error {
	ctx, cancel := context.WithTimeout(ctx, db.FirstTimeout)
	defer cancel()
	encoded, err := json.Marshal(witnesses)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, writeWitnessesSQL, s.uuid, purpose, string(encoded))
	return err
}
