package status

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"pgweir/pgstate/db"
)

// ErrNoScratch means that the role may not create databases, or the server is read-only.
var ErrNoScratch = errors.New("this Postgres login can't create a database")

// Scratch is a throwaway database, beside the user's, for one trial of a job.
type Scratch struct {
	*Observer
	URL string

	name   string
	server *db.Conn
}

// NewScratch creates an empty database on the server of a postgres:// URL.
func NewScratch(ctx context.Context, serverURL string) (*Scratch, error) {
	server, err := db.New(serverURL)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(serverURL)
	if err != nil || address.Scheme == "" {
		return nil, errors.New("write the Postgres URL as postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	s := &Scratch{name: "pgweir_try_" + strings.ToLower(rand.Text()[:12]), server: server}
	// As a parameter, the name wins over the path, the environment and any service file.
	query := address.Query()
	query.Del("database")
	query.Set("dbname", s.name)
	address.Path = "/" + s.name
	address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	s.URL = address.String()
	s.Observer, err = NewObserver(s.URL)
	if err != nil {
		return nil, err
	}
	// An interrupt must not come between creating the database and knowing of it.
	err = server.Use(context.WithoutCancel(ctx), func(tx *db.Tx) error { return tx.Script(createScratchSQL.Render(s.name)) })
	switch {
	case db.HasCode(err, db.CodeNoRight, db.CodeReadOnly):
		return nil, ErrNoScratch
	case err != nil:
		return nil, db.AtStart(err)
	}
	return s, nil
}

// Drop deletes the database.
func (s *Scratch) Drop() error {
	s.Close()
	defer s.server.Close()
	s.server.Timeout = db.LongestTimeout // it waits for a checkpoint
	err := s.server.Use(context.Background(), func(tx *db.Tx) error { return tx.Script(dropScratchSQL.Render(s.name)) })
	if err != nil {
		return fmt.Errorf("drop the throwaway database %s: %w", s.name, err)
	}
	return nil
}

// SetAside is a record in dead_letters or late_events.
type SetAside struct {
	Topic  string `json:"topic"`
	Offset int64  `json:"record_offset"`
	Reason string `json:"reason"`
	Late   bool   `json:"late"`
}

// SetAside returns the first dead letters and the first late events, up to limit of each.
func (s *Scratch) SetAside(ctx context.Context, limit int) ([]SetAside, error) {
	return observe[SetAside](ctx, s.Observer, firstSetAsideSQL, limit)
}

// Refusals describes the first refused rows.
func (s *Scratch) Refusals(ctx context.Context, limit int) ([]string, error) {
	return observe[string](ctx, s.Observer, firstRefusalsSQL, limit)
}

// NullColumns is the columns of a source that no record has filled.
type NullColumns struct {
	Source  string   `json:"source"`
	Columns []string `json:"columns"`
}

// NullColumns lists them for each source.
func (s *Scratch) NullColumns(ctx context.Context) ([]NullColumns, error) {
	return observe[NullColumns](ctx, s.Observer, nullColumnsSQL)
}
