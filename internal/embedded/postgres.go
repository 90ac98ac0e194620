// Package embedded runs throwaway servers on free loopback ports: a real Postgres as a child
// process, and a Kafka-compatible broker inside this one. They let the demo, `pgweir try` and the
// tests work on a machine where nothing is set up.
package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The data is thrown away, so nothing waits for the disk. Crash still loses no commit, because
// the operating system keeps what the server has written.
const postgresSettings = `
listen_addresses = '127.0.0.1'
port = %d
unix_socket_directories = ''
max_connections = 300
wal_level = logical
max_replication_slots = 50
max_wal_senders = 50
fsync = off
`

// ErrNoTempDir is the cause when a server has nowhere to keep its data, as in pgweir's container image.
var ErrNoTempDir = errors.New("there is no temporary folder to write to")

// Postgres is a throwaway server with wal_level=logical. Its methods are not for concurrent use.
type Postgres struct {
	dir      string // holds everything: data, log, and binaries if they were downloaded
	bin      string
	port     int
	password string
	owner    owner
	running  bool
	unwatch  func()
}

// StartPostgres creates a cluster in a temporary folder and starts it. It uses the machine's own
// Postgres if there is one, and otherwise downloads one, which it says on log. The context bounds
// only the start: the server runs until Close or, except on Windows, until this process dies.
func StartPostgres(ctx context.Context, log *slog.Logger) (*Postgres, error) {
	dir, err := os.MkdirTemp("", "pgweir-postgres-")
	if err != nil {
		return nil, fmt.Errorf("start a throwaway Postgres: %w (%w)", ErrNoTempDir, err)
	}
	// A superuser can run programs, so other users of the machine must not be able to log in.
	p := &Postgres{dir: dir, password: rand.Text(), unwatch: func() {}}
	err = p.create(ctx, log)
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start a throwaway Postgres: %w", err), p.Close())
	}
	return p, nil
}

func (p *Postgres) create(ctx context.Context, log *slog.Logger) (err error) {
	p.owner, err = claim(p.dir)
	if err != nil {
		return err
	}
	p.bin, err = binaries(ctx, p.dir, log)
	if err != nil {
		return err
	}
	unwatch, err := p.watch()
	if err != nil {
		return err
	}
	p.unwatch = unwatch

	passwordFile := filepath.Join(p.dir, "password")
	if err := os.WriteFile(passwordFile, []byte(p.password), 0o644); err != nil { // the folder is private
		return err
	}
	if err := p.owner.give(passwordFile); err != nil {
		return err
	}
	err = p.run(ctx, "initdb", "--username=postgres", "--auth=scram-sha-256", "--pwfile="+passwordFile,
		"--encoding=UTF8", "--locale=C", "--no-sync")
	if err != nil {
		return err
	}
	p.port, err = FreePort()
	if err != nil {
		return err
	}
	// initdb has made this file, so it keeps its owner.
	return os.WriteFile(filepath.Join(p.data(), "postgresql.auto.conf"), fmt.Appendf(nil, postgresSettings, p.port), 0o600)
}

// URL is the superuser's connection string, with a random password, to the database postgres.
// It stays the same across restarts.
func (p *Postgres) URL() string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/postgres?sslmode=disable", p.password, p.port)
}

// Start starts the server again after Stop or Crash, and returns once it takes connections.
func (p *Postgres) Start() error {
	if p.running {
		return nil
	}
	logFile := filepath.Join(p.dir, "server.log")
	if err := p.run(context.Background(), "pg_ctl", "start", "--wait", "--log="+logFile); err != nil {
		serverLog, _ := os.ReadFile(logFile)
		return fmt.Errorf("%w\n%s", err, serverLog)
	}
	p.running = true
	return nil
}

// Stop shuts the server down cleanly and keeps its data.
func (p *Postgres) Stop() error { return p.halt("fast") }

// Crash ends the server with no checkpoint, so that the next Start goes through crash recovery.
func (p *Postgres) Crash() error { return p.halt("immediate") }

// Close ends the server and deletes its data.
func (p *Postgres) Close() error {
	defer p.unwatch()
	return errors.Join(p.Crash(), os.RemoveAll(p.dir))
}

func (p *Postgres) halt(mode string) error {
	if !p.running {
		return nil
	}
	p.running = false
	return p.run(context.Background(), "pg_ctl", "stop", "--wait", "--mode="+mode)
}

func (p *Postgres) data() string { return filepath.Join(p.dir, "data") }

// run runs one of Postgres' programs on the cluster. Its output goes to a file: on Windows the
// server would inherit a pipe and hold it open.
func (p *Postgres) run(ctx context.Context, program string, args ...string) error {
	output, err := os.CreateTemp(p.dir, program)
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := p.command(ctx, filepath.Join(p.bin, program), append(args, "--pgdata="+p.data())...)
	cmd.Stdout = output
	cmd.Stderr = output
	if err := cmd.Run(); err != nil {
		said, _ := os.ReadFile(output.Name())
		return fmt.Errorf("%s: %w\n%s", program, err, said)
	}
	return nil
}

func (p *Postgres) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = p.dir
	cmd.SysProcAttr = p.owner.processAttributes()
	// On macOS the server refuses to start without a valid locale. PGPORT, PGOPTIONS and their kin
	// are meant for the user's own server.
	cmd.Env = []string{"LC_ALL=C"}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "PG") && !strings.HasPrefix(variable, "LC_ALL=") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	return cmd
}
