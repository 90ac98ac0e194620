// Package registry is a client of Confluent's schema registry. It caches what
// it fetches, and waits out every failure that isn't a definite answer, so
// that an outage is never taken for a bad message.
package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/twmb/avro"

	"pgweir/internal/kafkaconf"
)

const (
	requestTimeout = 15 * time.Second
	longestPause   = 10 * time.Second
	maxReply       = 8 << 20
	maxReferences  = 256 // schemas that one schema refers to, directly or not
	maxCached      = 1000
	// missingFor is how long an id stays unknown without asking again. It is
	// short, as it only has to keep a run of bad messages from flooding the registry.
	missingFor = time.Second
)

// codeSchemaNotFound is the registry's error code for a schema that doesn't exist.
const codeSchemaNotFound = 40403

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
	http    *http.Client
	current int // the URL that answered last
}

// answer is the registry's definite reply about an id.
type answer struct {
	schema *avro.Schema
	err    error
	at     time.Time
}

// document is a schema as the registry sends it.
type document struct {
	ID         int32  `json:"id,omitempty"`
	Schema     string `json:"schema"`
	SchemaType string `json:"schemaType,omitempty"`
	References []struct {
		Subject string `json:"subject"`
		Version int    `json:"version"`
	} `json:"references,omitempty"`
}

// refusal is a reply other than success.
type refusal struct {
	status  int
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("%d %s", r.status, http.StatusText(r.status))
	if r.status == http.StatusUnauthorized || r.status == http.StatusForbidden {
		return text + "; check the format's basic-auth or bearer-auth options"
	}
	if r.Message != "" {
		text += fmt.Sprintf(": %.500s", r.Message)
	}
	return text
}

// String returns the registry's addresses, and no secret.
func (c *Client) String() string { return strings.Join(c.urls, ",") }

// Schema returns the schema with an id. ErrNotFound and ErrNotAvro are a
// message's fault; other errors need a person.
func (c *Client) Schema(ctx context.Context, id int32, log *slog.Logger) (*avro.Schema, error) {
	if id < 0 {
		return nil, ErrNotFound // no registry gives such an id, and not all say so plainly
	}
	if a, ok := c.cached(id); ok {
		return a.schema, a.err
	}
	if err := c.takeTurn(ctx); err != nil {
		return nil, err
	}
	defer c.endTurn()
	if a, ok := c.cached(id); ok {
		return a.schema, a.err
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
	doc, err := c.call(ctx, fmt.Sprintf("/schemas/ids/%d", id), nil, log, func(r *refusal) bool {
		return r.status == http.StatusNotFound && r.Code == codeSchemaNotFound
	})
	if _, refused := errors.AsType[*refusal](err); refused {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	if doc.SchemaType != "" && doc.SchemaType != "AVRO" {
		return nil, fmt.Errorf("%w but %.20s", ErrNotAvro, doc.SchemaType)
	}
	return c.parse(ctx, doc, &avro.SchemaCache{}, map[string]bool{}, log)
}

// parse fetches the schemas that doc refers to, each once, and then parses it.
func (c *Client) parse(ctx context.Context, doc document, types *avro.SchemaCache, seen map[string]bool, log *slog.Logger) (*avro.Schema, error) {
	for _, reference := range doc.References {
		path := fmt.Sprintf("/subjects/%s/versions/%d?deleted=true", url.PathEscape(reference.Subject), reference.Version)
		if seen[path] {
			continue
		}
		seen[path] = true
		if len(seen) > maxReferences {
			return nil, fmt.Errorf("the schema refers to more than %d others", maxReferences)
		}
		referred, err := c.call(ctx, path, nil, log, func(*refusal) bool { return false })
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
	body, err := json.Marshal(document{Schema: schema})
	if err != nil {
		return 0, fmt.Errorf("encode the schema: %w", err)
	}
	if err := c.takeTurn(ctx); err != nil {
		return 0, err
	}
	defer c.endTurn()
	doc, err := c.call(ctx, "/subjects/"+url.PathEscape(subject)+"/versions", body, log, func(r *refusal) bool {
		return r.status == http.StatusConflict || r.status == http.StatusUnprocessableEntity
	})
	if err != nil {
		return 0, fmt.Errorf("register the schema under the subject %s: %w", subject, err)
	}
	return doc.ID, nil
}

// takeTurn waits for the other callers. The first also reads the key and trust stores.
func (c *Client) takeTurn(ctx context.Context) error {
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.http != nil {
		return nil
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute}
	if c.tls != nil {
		config, err := c.tls.Sarama()
		if err != nil {
			c.endTurn()
			return fmt.Errorf("set up TLS for the schema registry: %w", err)
		}
		transport.TLSClientConfig = config.Net.TLS.Config
	}
	c.http = &http.Client{Transport: transport, Timeout: requestTimeout}
	return nil
}

func (c *Client) endTurn() { <-c.turn }

// call repeats a request until it succeeds, ctx ends, or a refusal is final.
func (c *Client) call(ctx context.Context, path string, body []byte, log *slog.Logger, final func(*refusal) bool) (document, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = 50 * time.Millisecond
	pauses.MaxInterval = longestPause
	waited := false
	doc, err := backoff.Retry(ctx, func() (document, error) {
		doc, err := c.request(ctx, c.urls[c.current]+path, body)
		if r, ok := errors.AsType[*refusal](err); ok && final(r) {
			return doc, backoff.Permanent(err)
		}
		return doc, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
		if !waited {
			log.Warn("waiting for the schema registry", "url", c.urls[c.current], "error", err)
		}
		waited = true
		c.current = (c.current + 1) % len(c.urls)
	}))
	if waited && ctx.Err() == nil {
		log.Info("the schema registry answers again", "url", c.urls[c.current])
	}
	return doc, err
}

// request is a GET, or with a body a POST.
func (c *Client) request(ctx context.Context, address string, body []byte) (doc document, err error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return doc, fmt.Errorf("build the request: %w", err)
	}
	request.Header.Set("Content-Type", "application/vnd.schemaregistry.v1+json")
	for name, text := range c.headers {
		request.Header.Set(name, text)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return doc, err
	}
	defer response.Body.Close()
	reply := json.NewDecoder(io.LimitReader(response.Body, maxReply))
	if response.StatusCode != http.StatusOK {
		r := &refusal{status: response.StatusCode}
		_ = reply.Decode(r) // a proxy's error page is no JSON; the status then says it all
		return doc, r
	}
	if err := reply.Decode(&doc); err != nil {
		return doc, fmt.Errorf("the reply is not a schema registry's: %w", err)
	}
	if body == nil && doc.Schema == "" || body != nil && doc.ID == 0 {
		return doc, errors.New("the reply is not a schema registry's: it holds no schema")
	}
	return doc, nil
}
