package tools

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"pgweir/internal/testenv"
	"pgweir/pgstate/status"
)

const (
	markupKey     = `<img src=x onerror=document.title='run'>`
	markupPayload = `</code><script>document.title='run'</script>`
)

// servePage runs a job whose three windows are corrected, published and open, with
// markup in a key and in a dead letter. It returns the page's address.
func servePage(d *desk) string {
	topic := testenv.Topic(d, 1)
	d.job(topic, "", windowed(hours, onClose))
	testenv.Produce(d, topic, 0, event("13:10:00"), event("14:10:00"), event("15:10:00"), markupPayload)
	page := d.start("run", "job.sql", "--http", "0", "--set", neverIdle).await(`url=(http://127\.0\.0\.1:\d+)`)
	d.awaitStatus("running", "window 2025-10-01 15:00-16:00 .*")
	testenv.Produce(d, topic, 0, `{"k":"`+markupKey+`","v":1,"ts":"2025-10-01 13:20:00"}`)
	return page
}

func TestHTTP(t *testing.T) {
	d := newDesk(t)
	secret, err := url.Parse(d.postgres)
	require.NoError(t, err)
	password, has := secret.User.Password()
	if !has {
		password = "trusted-anyway"
		secret.User = url.UserPassword(secret.User.Username(), password)
	}
	d.postgres = secret.String()
	page := servePage(d)

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var shown struct {
			Snapshot struct {
				Value struct{ Timelines []status.Timeline }
			}
		}
		_, body := get(c, page+"/page.json", "")
		require.NotContains(c, body, password)
		require.NoError(c, json.Unmarshal([]byte(body), &shown))
		require.Len(c, shown.Snapshot.Value.Timelines, 1, body)
		var states []string
		for _, slice := range shown.Snapshot.Value.Timelines[0].Slices {
			states = append(states, slice.State)
		}
		require.Equal(c, []string{"corrected", "published", "open"}, states)

		_, metrics := get(c, page+"/metrics", "")
		for _, line := range []string{
			`pgweir_records_total{pgweir_job="job"} 5`, `pgweir_outcomes_total{outcome="rejected",pgweir_job="job"} 1`,
			// The late event has a key of its own, so its row is new and replaces none.
			`pgweir_result_rows_total{outcome="published",pgweir_job="job"} 3`, `pgweir_result_rows_total{outcome="corrected",pgweir_job="job"} 0`,
			`pgweir_overdue_total{pgweir_job="job"} 1`, `pgweir_healthy{pgweir_job="job"} 1`,
			`pgweir_open_windows{pgweir_job="job"} 1`, `pgweir_watermark_timestamp_seconds{pgweir_job="job"} 1.759331395e+09`,
		} {
			require.Contains(c, metrics, line+"\n")
		}
	}, patience, poll)
	d.run("health", page+"/healthz")

	for host, want := range map[string]int{"localhost:1": 200, "[::1]:1": 200, "pgweir": 200, "rebound.example:1": 403, "127.0.0.1.example": 403} {
		for _, path := range []string{"/", "/page.json", "/results.json?table=counts", "/set-aside.json?kind=late_events", "/metrics", "/healthz"} {
			response, _ := get(t, page+path, host)
			require.Equal(t, want, response.StatusCode, host+path)
			require.Contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'")
		}
	}
	response, err := http.Post(page+"/page.json", "text/plain", nil)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusMethodNotAllowed, response.StatusCode)
}

func TestDemo(t *testing.T) {
	d := newDesk(t)
	demo := d.start("demo", "--http", "0")
	d.postgres = demo.await(`psql '([^']+)'`)
	demo.await(`published .* zone +\d+ +trips`)
	demo.await(`corrected .* zone +\d+ +trips`)
	require.Equal(t, "running|t", d.query("SELECT state, corrected > 0 FROM pgweir.status"))
	d.run("health", demo.await(`The page +(\S+)`)+"/healthz")
	d.run("produce", "rides", "--count", "1", "--kafka", demo.await(`The broker +(\S+), with the topic rides`))
	data := d.query("SHOW data_directory")

	demo.interrupt()
	_, err := os.Stat(data)
	require.ErrorIs(t, err, os.ErrNotExist)
	_, err = pgx.Connect(t.Context(), d.postgres)
	require.Error(t, err)
}
