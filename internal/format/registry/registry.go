// Package registry is a client of Confluent's schema registry. It caches what
// it fetches, and waits out every failure that isn't a definite answer, so
// that an outage is never taken for a bad message.
package registry

import (
	"cmp"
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
	"google.golang.org/protobuf/reflect/protoreflect"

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

	cache *lru.Cache[question, answer]
	// turn is held while asking, so that an outage is met and logged once. It
	// guards the fields below.
	turn    chan struct{}
	servers []*sr.Client // one for each URL
	current int          // the URL that answered last
}

// language is a kind of schema.
type language struct {
	name     string // as the registry spells it
	errOther error  // for an id of another language
	parse    func(text string, references []reference) answer
}

var avroLanguage = &language{name: "AVRO", errOther: ErrNotAvro, parse: parseAvro}

// reference is a schema that another refers to, by that name.
type reference struct{ name, text string }

// question asks for the schema with an id, which is to be in a language.
type question struct {
	id       int32
	language *language
}

// answer is the reply to a question. Only the schema in the question's language is set.
type answer struct {
	avro     *avro.Schema
	protobuf protoreflect.FileDescriptor
	err      error
	at       time.Time
}

// String returns the registry's addresses, and no secret.
func (c *Client) String() string { return strings.Join(c.urls, ",") }

// Schema returns the Avro schema with an id. ErrNotFound and ErrNotAvro are a
// message's fault; other errors need a person.
func (c *Client) Schema(ctx context.Context, id int32, log *slog.Logger) (*avro.Schema, error) {
	found := c.lookUp(ctx, question{id, avroLanguage}, log)
	return found.avro, found.err
}

// lookUp answers from the cache, which holds the registry's definite replies, or else asks.
func (c *Client) lookUp(ctx context.Context, asked question, log *slog.Logger) answer {
	if asked.id < 0 {
		return answer{err: ErrNotFound} // no registry gives such an id, and not all say so plainly
	}
	if known, ok := c.cached(asked); ok {
		return known
	}
	if err := c.takeTurn(ctx); err != nil {
		return answer{err: err}
	}
	defer c.endTurn()
	if known, ok := c.cached(asked); ok {
		return known
	}
	found := c.fetch(ctx, asked, log)
	found.at = time.Now()
	if found.err == nil || errors.Is(found.err, ErrNotFound) || errors.Is(found.err, asked.language.errOther) {
		c.cache.Add(asked, found)
	}
	return found
}

func (c *Client) cached(asked question) (answer, bool) {
	a, ok := c.cache.Get(asked)
	return a, ok && (!errors.Is(a.err, ErrNotFound) || time.Since(a.at) < missingFor)
}

func (c *Client) fetch(ctx context.Context, asked question, log *slog.Logger) answer {
	// SchemaByID takes a reply of a type that it doesn't know for a broken one, which
	// would be waited out for ever. So the type is read as text.
	var reply struct {
		sr.Schema
		Type string `json:"schemaType"`
	}
	err := c.call(ctx, log, isUnknownID, func(server *sr.Client) error {
		if err := server.Do(ctx, http.MethodGet, fmt.Sprintf("/schemas/ids/%d", asked.id), nil, &reply); err != nil {
			return err
		}
		return checkReply(reply.Schema.Schema != "")
	})
	switch written := cmp.Or(reply.Type, avroLanguage.name); {
	case isUnknownID(err):
		return answer{err: ErrNotFound}
	case err != nil:
		return answer{err: err}
	case written != asked.language.name:
		return answer{err: fmt.Errorf("%w but %.20s", asked.language.errOther, written)}
	}
	references, err := c.fetchReferences(ctx, reply.Schema, map[sr.SchemaReference]bool{}, log)
	if err != nil {
		return answer{err: err}
	}
	return asked.language.parse(reply.Schema.Schema, references)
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

// fetchReferences returns the schemas that doc refers to, each once and after those that it refers to.
func (c *Client) fetchReferences(ctx context.Context, doc sr.Schema, seen map[sr.SchemaReference]bool, log *slog.Logger) (all []reference, err error) {
	for _, named := range doc.References {
		if seen[named] {
			continue
		}
		seen[named] = true
		if len(seen) > maxReferences {
			return nil, fmt.Errorf("the schema refers to more than %d others", maxReferences)
		}
		referred, err := c.fetchVersion(ctx, sr.SubjectVersion{Subject: named.Subject, Version: named.Version}, log)
		if err != nil {
			return nil, err
		}
		further, err := c.fetchReferences(ctx, referred, seen, log)
		if err != nil {
			return nil, err
		}
		all = append(all, further...)
		all = append(all, reference{name: named.Name, text: referred.Schema})
	}
	return all, nil
}

func parseAvro(text string, references []reference) (parsed answer) {
	var types avro.SchemaCache
	seen := map[string]bool{} // one schema may be referred to by several names
	for _, each := range append(references, reference{text: text}) {
		if seen[each.text] && each.text != text {
			continue
		}
		seen[each.text] = true
		schema, err := types.Parse(each.text, avro.WithLaxNames(nil))
		if err != nil {
			return answer{err: fmt.Errorf("parse the registry's schema: %w", err)}
		}
		parsed.avro = schema
	}
	return parsed
}

// Register returns the id of an Avro schema under a subject, adding it if it is
// new there. It fails if the registry finds it invalid or incompatible.
func (c *Client) Register(ctx context.Context, subject, schema string, log *slog.Logger) (int32, error) {
	return c.register(ctx, subject, sr.Schema{Schema: schema}, log)
}

func (c *Client) register(ctx context.Context, subject string, schema sr.Schema, log *slog.Logger) (int32, error) {
	if err := c.takeTurn(ctx); err != nil {
		return 0, err
	}
	defer c.endTurn()
	var id int
	err := c.call(ctx, log, isRejectedSchema, func(server *sr.Client) (err error) {
		const registryChooses = -1 // the id and the version
		id, err = server.RegisterSchema(ctx, subject, schema, registryChooses, registryChooses)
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
