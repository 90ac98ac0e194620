// Package web serves what --http turns on: a read-only page about one job, its
// Prometheus metrics, and its health. The page is embedded and makes no outside
// requests.
package web

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"pgweir/internal/sql/plan"
	"pgweir/pgstate"
	"pgweir/pgstate/status"
)

//go:embed static
var static embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Server is the HTTP side of one running job.
type Server struct {
	job      *plan.Job
	health   func() error
	listener net.Listener
	http     *http.Server
	hosts    []string
	log      *slog.Logger
	stop     context.CancelFunc // ends the work in the background

	// The observer reads the snapshot. The browser reads the rest, so that a slow table can't hold the verdict up.
	observer, browser *status.Observer
	snapshot          cached[snapshot]
	results           caches[results]
	asides            caches[asides]

	metrics *metrics
	history history
	load    loadMeter
}

// Listen binds a HOST:PORT. Besides addresses and local names, the page answers
// to the host names given.
func Listen(address string, hosts []string, job *plan.Job, log *slog.Logger) (*Server, error) {
	observer, err := status.NewObserver(job.Postgres)
	if err != nil {
		return nil, err
	}
	browser, err := status.NewObserver(job.Postgres)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve HTTP: %w; choose another address with --http", err)
	}
	host, _, _ := net.SplitHostPort(address) // it was good enough to listen on
	s := &Server{job: job, listener: listener, hosts: append([]string{host}, hosts...), log: log, observer: observer, browser: browser}
	s.snapshot.read = s.readSnapshot
	s.metrics = newMetrics(job, &s.snapshot)
	background, stop := context.WithCancel(context.Background())
	s.stop = stop
	go s.history.listen(background)
	s.http = &http.Server{
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	return s, nil
}

// URL is where a browser on this machine finds the page.
func (s *Server) URL() string {
	address := *s.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}

// Committed takes note of a commit, for the metrics and the charts.
func (s *Server) Committed(report *pgstate.Report) {
	s.metrics.add(report)
	now := time.Now()
	s.history.add(now, report)
	s.load.add(now, report)
}

// Serve answers requests in the background until Close. The job is healthy while
// health returns nil.
func (s *Server) Serve(health func() error) {
	s.health = health
	s.metrics.watch(health)
	files, _ := fs.Sub(static, "static") // the name is valid
	routes := http.NewServeMux()
	routes.Handle("GET /", s.checkHost(http.FileServerFS(files)))
	routes.Handle("GET /page.json", s.checkHost(http.HandlerFunc(s.servePage)))
	routes.Handle("GET /results.json", s.checkHost(http.HandlerFunc(s.serveResults)))
	routes.Handle("GET /set-aside.json", s.checkHost(http.HandlerFunc(s.serveAsides)))
	probes := map[string]http.Handler{
		"GET /metrics": promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{DisableCompression: true}),
		"GET /healthz": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if err := health(); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
				return
			}
			fmt.Fprintln(w, "ok")
		}),
	}
	for route, handler := range probes {
		// Off loopback, scrapers and probes come by whatever name the network has for us.
		if s.listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			handler = s.checkHost(handler)
		}
		routes.Handle(route, handler)
	}
	s.http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		routes.ServeHTTP(w, r)
	})
	go func() {
		if err := s.http.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("no longer serving HTTP", "cause", err)
		}
	}()
}

func writeJSON[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // only a client that has gone can make it fail
}

// checkHost keeps a web site from reading the page by pointing its own name at this
// address. A site's name has a dot, and is not an IP address. The check holds off
// loopback too, since a container's port is usually published on it.
func (s *Server) checkHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := r.Host
		if bare, _, err := net.SplitHostPort(host); err == nil {
			host = bare
		}
		host = strings.ToLower(strings.Trim(host, "[]"))
		if strings.Contains(host, ".") && net.ParseIP(host) == nil && !strings.HasSuffix(host, ".localhost") &&
			!slices.ContainsFunc(s.hosts, func(allowed string) bool { return strings.EqualFold(allowed, host) }) {
			http.Error(w, "pgweir doesn't answer to this host name; allow it with --http-host "+host, http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Close stops serving.
func (s *Server) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	_ = s.http.Shutdown(ctx) // what is still open then ends with the process
	_ = s.listener.Close()   // in case it never served
	s.stop()
	s.observer.Close()
	s.browser.Close()
}
