package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"pgweir/internal/retry"
)

const (
	requestTimeout = 15 * time.Second
	firstPause     = 50 * time.Millisecond
	longestPause   = 10 * time.Second
	maxReply       = 8 << 20
)

// takeTurn waits for the other callers. The first caller also sets the servers up.
func (c *Client) takeTurn(ctx context.Context) error {
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if c.servers != nil {
		return nil
	}
	var err error
	c.servers, err = c.newServers()
	if err != nil {
		c.endTurn()
	}
	return err
}

func (c *Client) endTurn() { <-c.turn }

// newServers reads the key and trust stores, and makes a client for each URL. One client
// given all the URLs would start at the first each time, and stay with one that answers 503.
func (c *Client) newServers() ([]*sr.Client, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute}
	if c.tls != nil {
		config, err := c.tls.Sarama()
		if err != nil {
			return nil, fmt.Errorf("set up TLS for the schema registry: %w", err)
		}
		transport.TLSClientConfig = config.Net.TLS.Config
	}
	httpClient := &http.Client{Transport: limitedReplies{transport}, Timeout: requestTimeout}
	var servers []*sr.Client
	for _, url := range c.urls {
		server, err := sr.NewClient(sr.URLs(url), sr.HTTPClient(httpClient), sr.UserAgent("pgweir"), sr.PreReq(c.addHeaders))
		if err != nil {
			return nil, fmt.Errorf("set up the schema registry's client: %w", err)
		}
		servers = append(servers, server)
	}
	return servers, nil
}

func (c *Client) addHeaders(request *http.Request) error {
	for name, text := range c.headers {
		request.Header.Set(name, text)
	}
	return nil
}

// limitedReplies cuts a reply off at maxReply, because sr reads each into memory whole.
type limitedReplies struct{ transport http.RoundTripper }

func (l limitedReplies) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.transport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxReply)
	}
	return response, err
}

// call repeats a request, at one URL after another, until it succeeds, ctx ends, or the
// registry's refusal is a definite answer. The caller holds the turn.
func (c *Client) call(ctx context.Context, log *slog.Logger, definite func(error) bool, request func(*sr.Client) error) error {
	outage := retry.Outage{Log: log, Began: "waiting for the schema registry", Ended: "the schema registry answers again"}
	loop := retry.Loop{
		FirstPause:   firstPause,
		LongestPause: longestPause,
		Permanent:    definite,
		Failed: func(err error) {
			outage.Note(fmt.Errorf("%s: %w", c.urls[c.current], err))
			c.current = (c.current + 1) % len(c.urls)
		},
	}
	err := loop.Do(ctx, func() error {
		err := request(c.servers[c.current])
		if response, ok := errors.AsType[*sr.ResponseError](err); ok {
			return refusal{response}
		}
		return err
	})
	if ctx.Err() == nil {
		outage.Clear()
	}
	return err
}

// checkReply fails a reply that says "OK" and lacks what was asked for, as a proxy's may.
func checkReply(complete bool) error {
	if !complete {
		return errors.New("the reply is not a schema registry's: it holds no schema")
	}
	return nil
}

// refusal is a reply other than success. Its text has the status, and not the whole
// of a proxy's error page as sr's has.
type refusal struct{ *sr.ResponseError }

func (r refusal) Error() string {
	text := fmt.Sprintf("%d %s", r.StatusCode, http.StatusText(r.StatusCode))
	if r.StatusCode == http.StatusUnauthorized || r.StatusCode == http.StatusForbidden {
		return text + "; check the format's basic-auth or bearer-auth options"
	}
	if len(r.Raw) > 0 && r.Message != "" {
		text += fmt.Sprintf(": %.500s", r.Message)
	}
	return text
}

// isUnknownID goes by the registry's own error code too, as a proxy's 404 says nothing about the id.
func isUnknownID(err error) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.StatusCode == http.StatusNotFound && r.ErrorCode == sr.ErrSchemaNotFound.Code
}

func isRejectedSchema(err error) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && (r.StatusCode == http.StatusConflict || r.StatusCode == http.StatusUnprocessableEntity)
}
