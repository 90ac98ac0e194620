package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// runLimit ends an engine that hangs.
const runLimit = 15 * time.Minute

// A process is a running engine.
type process struct {
	pid    int
	kill   context.CancelFunc
	peak   atomic.Int64  // resident bytes
	exited chan struct{} // closed once the fields below are set

	ended time.Time
	cpu   time.Duration
	err   error
}

// launch starts one instance of an engine on a topic.
func (b *bench) launch(e engine, w workload, topic string, db *database, live bool) (*process, error) {
	if err := os.MkdirAll(b.runDir(), 0o755); err != nil {
		return nil, err
	}
	ctx, kill := context.WithTimeout(b.ctx, runLimit)
	line := e.command(w, live)
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	// PGWEIR_POSTGRES and PGWEIR_KAFKA would send the job elsewhere.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "PGWEIR_") })
	cmd.Env = append(cmd.Env, "TOPIC="+topic, "KAFKA_BROKERS="+strings.Join(b.brokers, ","), "JDBC_URL="+db.jdbc, "REGISTRY_URL="+b.registryURL)
	var output bytes.Buffer
	cmd.Stdout = &output
	cmd.Stderr = &output
	if err := cmd.Start(); err != nil {
		kill()
		return nil, fmt.Errorf("start %s: %w", e.name, err)
	}
	p := &process{pid: cmd.Process.Pid, kill: kill, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		if err := cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%s: %w\n%s", e.name, err, &output)
		}
		p.ended = time.Now()
		p.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}()
	// The peak that wait reports includes this program's own memory, from before the exec.
	go func() {
		for p.running() {
			p.peak.Store(max(p.peak.Load(), peakMemory(p.pid)))
			time.Sleep(20 * time.Millisecond)
		}
	}()
	return p, nil
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) stop() {
	p.kill()
	<-p.exited
}

// await polls until done says yes. It fails if the process ends first.
func (p *process) await(what string, done func() (bool, error)) error {
	for {
		running := p.running() // read first, so that done gets a last look at what the process left
		if ok, err := done(); ok || err != nil {
			return err
		}
		if !running && p.err != nil {
			return p.err
		}
		if !running {
			return fmt.Errorf("the engine exited before %s", what)
		}
		time.Sleep(2 * time.Millisecond)
	}
}
