package registry

import (
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

var quiet = slog.New(slog.DiscardHandler)

func connect(t *testing.T, properties map[string]string, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	properties["url"] = strings.Replace(server.URL, "//", "//"+properties["url"], 1)
	client, err := New(properties)
	require.NoError(t, err)
	return client
}

func TestFailuresAreWaitedOutAndLoggedOnce(t *testing.T) {
	var requests atomic.Int32
	client := connect(t, map[string]string{"url": "ann:hunter2@"}, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		switch n := requests.Add(1); {
		case n == 1 || user != "ann" || password != "hunter2":
			w.WriteHeader(http.StatusUnauthorized)
		case n == 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		case n == 3:
			http.NotFound(w, r) // a proxy's, which says nothing about the schema
		case n == 4:
			fmt.Fprint(w, "{}")
		default:
			fmt.Fprint(w, `{"schema":"\"int\""}`)
		}
	})
	var logged bytes.Buffer
	log := slog.New(slog.NewTextHandler(&logged, nil))
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			_, err := client.Schema(t.Context(), 1, log)
			return err
		})
	}
	require.NoError(t, group.Wait())
	require.EqualValues(t, 5, requests.Load())
	require.Equal(t, 1, strings.Count(logged.String(), "waiting for the schema registry"))
	require.NotContains(t, logged.String()+client.String(), "hunter2")
}

func TestWaitingEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client := connect(t, map[string]string{}, func(w http.ResponseWriter, _ *http.Request) {
		cancel()
		w.WriteHeader(http.StatusInternalServerError)
	})
	_, err := client.Schema(ctx, 1, quiet)
	require.ErrorIs(t, err, context.Canceled)
}

func TestDefiniteAnswers(t *testing.T) {
	client := connect(t, map[string]string{"bearer.auth.token": "t0ken"}, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer t0ken" {
			t.Error("the request has no token")
		}
		switch r.Method + " " + r.URL.EscapedPath() {
		case "GET /schemas/ids/1":
			fmt.Fprint(w, `{"schema":"{\"type\":\"array\",\"items\":\"E\"}","references":[{"name":"E","subject":"a/b","version":2}]}`)
		case "GET /subjects/a%2Fb/versions/2":
			fmt.Fprint(w, `{"schema":"{\"type\":\"enum\",\"name\":\"E\",\"symbols\":[\"X\"]}"}`)
		case "GET /schemas/ids/2":
			fmt.Fprint(w, `{"schema":"message M {}","schemaType":"PROTOBUF"}`)
		case "POST /subjects/new/versions":
			fmt.Fprint(w, `{"id":7}`)
		case "POST /subjects/taken/versions":
			http.Error(w, `{"error_code":409,"message":"incompatible"}`, http.StatusConflict)
		default:
			http.Error(w, `{"error_code":40403}`, http.StatusNotFound)
		}
	})
	schema, err := client.Schema(t.Context(), 1, quiet)
	require.NoError(t, err)
	require.Equal(t, []string{"X"}, schema.Root().Items.Symbols)
	_, err = client.Schema(t.Context(), 2, quiet)
	require.ErrorIs(t, err, ErrNotAvro)
	_, err = client.Schema(t.Context(), 3, quiet)
	require.ErrorIs(t, err, ErrNotFound)

	id, err := client.Register(t.Context(), "new", `"int"`, quiet)
	require.NoError(t, err)
	require.EqualValues(t, 7, id)
	_, err = client.Register(t.Context(), "taken", `"int"`, quiet)
	require.ErrorContains(t, err, "subject taken: 409 Conflict: incompatible")
}

func TestTrustStore(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"schema":"\"int\""}`) }))
	defer server.Close()
	store := filepath.Join(t.TempDir(), "ca.pem")
	client, err := New(map[string]string{"url": server.URL, "ssl.truststore.location": store})
	require.NoError(t, err)
	_, err = client.Schema(t.Context(), 1, quiet)
	require.ErrorContains(t, err, "set up TLS")

	require.NoError(t, os.WriteFile(store, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	_, err = client.Schema(t.Context(), 1, quiet)
	require.NoError(t, err)
}
