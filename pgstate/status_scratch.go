package pgstate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// ErrNoScratch means that the role may not create databases, or the server is read-only.
var ErrNoScratch = errors.New("this Postgres login can't create a database")

// Scratch is a throwaway database, beside the user's, for one trial of a job.
type Scratch struct {
	*Observer
	URL string

	name   string
	server *link
}

// NewScratch creates an empty database on the server of a postgres:// URL.
func NewScratch(ctx context.Context, serverURL string) (*Scratch, error) {
	const codeDenied, codeReadOnly = "42501", "25006"
	server, err := newLink(serverURL)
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
	address.Path, address.RawQuery = "/"+s.name, strings.ReplaceAll(query.Encode(), "+", "%20")
	s.URL = address.String()
	if s.Observer, err = NewObserver(s.URL); err != nil {
		return nil, err
	}
	// An interrupt must not come between creating the database and knowing of it.
	err = server.use(context.WithoutCancel(ctx), func(tx *session) error { return tx.script(render("create scratch", s.name)) })
	switch {
	case hasCode(err, codeDenied, codeReadOnly):
		return nil, ErrNoScratch
	case err != nil:
		return nil, atStart(err)
	}
	return s, nil
}

// Drop deletes the database.
func (s *Scratch) Drop() error {
	s.Close()
	defer s.server.close()
	s.server.timeout = lastTimeout // it waits for a checkpoint
	err := s.server.use(context.Background(), func(tx *session) error { return tx.script(render("drop scratch", s.name)) })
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
	return observe[SetAside](ctx, s.Observer, "first set aside", limit)
}

// Refusals describes the first refused rows.
func (s *Scratch) Refusals(ctx context.Context, limit int) ([]string, error) {
	return observe[string](ctx, s.Observer, "first refusals", limit)
}

// NullColumns is the columns of a source that no record has filled.
type NullColumns struct {
	Source  string   `json:"source"`
	Columns []string `json:"columns"`
}

// NullColumns lists them for each source.
func (s *Scratch) NullColumns(ctx context.Context) ([]NullColumns, error) {
	return observe[NullColumns](ctx, s.Observer, "null columns")
}
