// Package testenv gives tests real servers: a fresh Postgres database and fresh Kafka topics for
// each test, the pgweir binary, and a proxy that breaks connections on demand.
//
// Each server is the one named in PGWEIR_TEST_POSTGRES (a superuser's URL) or PGWEIR_TEST_KAFKA
// (HOST:PORT,...) if that is set; else a container, where a Docker engine answers; else an embedded
// one. It starts when a test first asks for it and serves the whole package. No test is ever skipped
// for want of a server.
package testenv

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgweir/internal/embedded"
)

// shared holds what Main has to undo.
var shared struct {
	sync.Mutex
	inMain   bool
	cleanups []func() error
}

// Main runs a package's tests, stops the servers that they started, and exits.
// Call it from TestMain.
func Main(m *testing.M) {
	shared.inMain = true
	// The README has users export these, and no test may reach the servers that they name.
	_ = os.Unsetenv("PGWEIR_POSTGRES")
	_ = os.Unsetenv("PGWEIR_KAFKA")
	code := m.Run()
	for _, cleanup := range slices.Backward(shared.cleanups) {
		if err := cleanup(); err != nil {
			fmt.Fprintln(os.Stderr, "testenv: clean up:", err)
			code = 1
		}
	}
	os.Exit(code)
}

func atExit(cleanup func() error) {
	shared.Lock()
	defer shared.Unlock()
	shared.cleanups = append(shared.cleanups, cleanup)
}

// lazy turns start into a function that runs it at most once, and fails every test that needs a
// thing which could not be started.
func lazy[T any](what string, start func() (T, error)) func(testing.TB) T {
	once := sync.OnceValues(start)
	return func(t testing.TB) T {
		t.Helper()
		if !shared.inMain {
			t.Fatal("add to this package: func TestMain(m *testing.M) { testenv.Main(m) }")
		}
		value, err := once()
		if err != nil {
			t.Fatalf("%s: %v", what, err)
		}
		return value
	}
}

// A backend is one way to come by a server; start returns its address.
type backend struct {
	name  string
	start func() (string, error)
}

func choose(variable string, container, builtIn backend) backend {
	if address := os.Getenv(variable); address != "" {
		return backend{"the server in " + variable, func() (string, error) { return address, nil }}
	}
	if dockerAnswers() {
		return container
	}
	return builtIn
}

func postgresBackend() backend {
	return choose("PGWEIR_TEST_POSTGRES",
		backend{"a container of " + postgresImage, startPostgresContainer},
		backend{"an embedded server", startEmbeddedPostgres})
}

func kafkaBackend() backend {
	return choose("PGWEIR_TEST_KAFKA",
		backend{"a container of " + kafkaImage, startKafkaContainer},
		backend{"an in-process broker (kfake)", startEmbeddedKafka})
}

// Describe says which servers the tests use on this machine, without starting them.
func Describe() string {
	return fmt.Sprintf("Postgres: %s. Kafka: %s.", postgresBackend().name, kafkaBackend().name)
}

func startEmbeddedPostgres() (string, error) {
	server, err := embedded.StartPostgres(context.Background(), slog.Default())
	if err != nil {
		return "", err
	}
	atExit(server.Close)
	return server.URL(), nil
}

func startEmbeddedKafka() (string, error) {
	broker, err := embedded.StartKafka()
	if err != nil {
		return "", err
	}
	atExit(func() error { broker.Close(); return nil })
	return strings.Join(broker.Brokers(), ","), nil
}
