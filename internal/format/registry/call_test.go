package registry

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAServerThatFailsIsLeftForTheNext(t *testing.T) {
	for name, reply := range map[string]func(http.ResponseWriter){
		"unavailable": func(w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) },
		"too long":    func(w http.ResponseWriter) { fmt.Fprint(w, strings.Repeat(" ", maxReply), `{"schema":"\"long\""}`) },
	} {
		t.Run(name, func(t *testing.T) {
			var failures atomic.Int32
			failing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				failures.Add(1)
				reply(w)
			}))
			defer failing.Close()
			working := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprint(w, `{"schema":"\"int\""}`)
			}))
			defer working.Close()
			client, err := New(map[string]string{"url": failing.URL + "," + working.URL})
			require.NoError(t, err)
			for id := range int32(3) {
				schema, err := client.Schema(t.Context(), id, quiet)
				require.NoError(t, err)
				require.Equal(t, "int", schema.Root().Type)
			}
			require.EqualValues(t, 1, failures.Load())
		})
	}
}

func TestAnUnknownSchemaTypeIsADefiniteAnswer(t *testing.T) {
	client := connect(t, map[string]string{}, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"schema":"struct S {}","schemaType":"THRIFT"}`)
	})
	_, err := client.Schema(t.Context(), 1, quiet)
	require.ErrorIs(t, err, ErrNotAvro)
}

func TestReferencesToDeletedVersionsAreFollowed(t *testing.T) {
	client := connect(t, map[string]string{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/schemas/ids/1" {
			fmt.Fprint(w, `{"schema":"[\"null\",\"F\"]","references":[{"name":"F","subject":"f","version":1}]}`)
			return
		}
		if r.URL.RequestURI() != "/subjects/f/versions/1?deleted=true" {
			t.Errorf("asked for %s", r.URL)
		}
		fmt.Fprint(w, `{"schema":"{\"type\":\"fixed\",\"name\":\"F\",\"size\":1}"}`)
	})
	_, err := client.Schema(t.Context(), 1, quiet)
	require.NoError(t, err)
}
