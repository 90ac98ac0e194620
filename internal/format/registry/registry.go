// Package registry is a client of Confluent's schema registry. It caches what
// it fetches, and waits out every failure that isn't a definite answer, so
// that an outage is never taken for a bad message.
package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"

	"pgweir/internal/kafkaconf"
)

const (
	maxReferences = 256 // schemas that one schema refers to, directly or not
	maxCached     = 1000
	// missingFor is how long an id stays unknown without asking again. It is
	// short, as it only has to keep a run of bad messages from flooding the registry.
	missingFor = time.Second
)

var (
	// ErrNotFound means that the registry definitely has no schema with an id.
	ErrNotFound = errors.New("the schema registry has no such schema")
	// ErrNotAvro means that an id stands for a Protobuf or JSON schema.
	ErrNotAvro = errors.New("it is not an Avro schema")
)

// Client talks to one registry. It is safe for concurrent use.
type Client struct {
	urls    []string // without logins
	headers map[string]string
	tls     *kafkaconf.Config // nil for the defaults

	cache *lru.Cache[int32, answer]
	// turn is held while asking, so that an outage is met and logged once. It
	// guards the fields below.
	turn    chan struct{}
	servers []*sr.Client // one for each URL
	current int          // the URL that answered last
}

// answer is the registry's definite reply about an id.
type answer struct {
	schema *avro.Schema
	err    error
	at     time.Time
}

// String returns the registry's addresses, and no secret.
func (c *Client) String() string { return strings.Join(c.urls, ",") }

// Schema returns the schema with an id. ErrNotFound and ErrNotAvro are a
// message's fault; other errors need a person.
func (c *Client) Schema(ctx context.Context, id int32, log *slog.Logger) (*avro.Schema, error) {
	if id < 0 {
		return nil, ErrNotFound // no registry gives such an id, and not all say so plainly
	}
	if known, ok := c.cached(id); ok {
		return known.schema, known.err
	}
	if err := c.takeTurn(ctx); err != nil {
		return nil, err
	}
	defer c.endTurn()
	if known, ok := c.cached(id); ok {
		return known.schema, known.err
	}
	schema, err := c.fetch(ctx, id, log)
	if err == nil || errors.Is(err, ErrNotFound) || errors.Is(err, ErrNotAvro) {
		c.cache.Add(id, answer{schema, err, time.Now()})
	}
	return schema, err
}

func (c *Client) cached(id int32) (answer, bool) {
	a, ok := c.cache.Get(id)
	return a, ok && (!errors.Is(a.err, ErrNotFound) || time.Since(a.at) < missingFor)
}

func (c *Client) fetch(ctx context.Context, id int32, log *slog.Logger) (*avro.Schema, error) {
	// SchemaByID takes a reply of a type that it doesn't know for a broken one, which
	// would be waited out for ever. So the type is read as text.
	var reply struct {
		sr.Schema
		Type string `json:"schemaType"`
	}
	err := c.call(ctx, log, isUnknownID, func(server *sr.Client) error {
		if err := server.Do(ctx, http.MethodGet, fmt.Sprintf("/schemas/ids/%d", id), nil, &reply); err != nil {
			return err
		}
		return checkReply(reply.Schema.Schema != "")
	})
	switch {
	case isUnknownID(err):
		return nil, ErrNotFound
	case err != nil:
		return nil, err
	case reply.Type != "" && reply.Type != "AVRO":
		return nil, fmt.Errorf("%w but %.20s", ErrNotAvro, reply.Type)
	}
	return c.parse(ctx, reply.Schema, &avro.SchemaCache{}, map[sr.SubjectVersion]bool{}, log)
}

func (c *Client) fetchVersion(ctx context.Context, version sr.SubjectVersion, log *slog.Logger) (sr.Schema, error) {
	var reply sr.SubjectSchema
	never := func(error) bool { return false }
	err := c.call(ctx, log, never, func(server *sr.Client) (err error) {
		reply, err = server.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), version.Subject, version.Version)
		if err != nil {
			return err
		}
		return checkReply(reply.Schema.Schema != "")
	})
	return reply.Schema, err
}

// parse fetches the schemas that doc refers to, each once, and then parses it.
func (c *Client) parse(ctx context.Context, doc sr.Schema, types *avro.SchemaCache, seen map[sr.SubjectVersion]bool, log *slog.Logger) (*avro.Schema, error) {
	for _, reference := range doc.References {
		version := sr.SubjectVersion{Subject: reference.Subject, Version: reference.Version}
		if seen[version] {
			continue
		}
		seen[version] = true
		if len(seen) > maxReferences {
			return nil, fmt.Errorf("the schema refers to more than %d others", maxReferences)
		}
		referred, err := c.fetchVersion(ctx, version, log)
		if err != nil {
			return nil, err
		}
		if _, err := c.parse(ctx, referred, types, seen, log); err != nil {
			return nil, err
		}
	}
	schema, err := types.Parse(doc.Schema, avro.WithLaxNames(nil))
	if err != nil {
		return nil, fmt.Errorf("parse the registry's schema: %w", err)
	}
	return schema, nil
}

// Register returns the id of an Avro schema under a subject, adding it if it is
// new there. It fails if the registry finds it invalid or incompatible.
func (c *Client) Register(ctx context.Context, subject, schema string, log *slog.Logger) (int32, error) {
	if err := c.takeTurn(ctx); err != nil {
		return 0, err
	}
	defer c.endTurn()
	var id int
	err := c.call(ctx, log, isRejectedSchema, func(server *sr.Client) (err error) {
		const registryChooses = -1 // the id and the version
		id, err = server.RegisterSchema(ctx, subject, sr.Schema{Schema: schema}, registryChooses, registryChooses)
		if err != nil {
			return err
		}
		return checkReply(id > 0 && id <= math.MaxInt32)
	})
	if err != nil {
		return 0, fmt.Errorf("register the schema under the subject %s: %w", subject, err)
	}
	return int32(id), nil
}
