package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"pgweir/bench/jvm"
)

// An engine is pgweir or one of its peers.
type engine struct {
	name string
	// command runs a workload: to the end of its topic, or for ever if live.
	command func(w workload, live bool) []string
}

const (
	pgweirName  = "pgweir"
	flinkName   = "flink"
	streamsName = "streams"

	// streamsPrefix starts the names of the topics that Kafka Streams makes for itself.
	streamsPrefix = topicPrefix + "streams-"
)

// flinkDefaults tune Flink for throughput. See bench/jvm/flink/Submit.java for the form.
var flinkDefaults = []string{
	"parallelism.default=" + strconv.Itoa(runtime.NumCPU()),
	"pipeline.object-reuse=true",
	"execution.checkpointing.interval=10s",
	"execution.checkpointing.checkpoints-after-tasks-finish=false", // or the end of the input may wait for one
	"restart-strategy.type=none",
	"state.backend.type=hashmap",
	"taskmanager.memory.managed.size=512m",
	"taskmanager.memory.network.min=128m",
	"taskmanager.memory.network.max=128m",
	"table.exec.mini-batch.allow-latency=1s",
	"table.exec.mini-batch.size=100000",
	"table.optimizer.agg-phase-strategy=AUTO", // two phases wherever the aggregate has them
	"table.exec.sink.upsert-materialize=NONE",
	"kafka:properties.max.poll.records=10000",
	"kafka:properties.receive.buffer.bytes=-1",
	"upsert-kafka:properties.max.poll.records=10000",
	"upsert-kafka:properties.receive.buffer.bytes=-1",
	"jdbc:sink.buffer-flush.max-rows=1000",
	"jdbc:sink.buffer-flush.interval=1s",
}

var streamsDefaults = []string{
	"num.stream.threads=" + strconv.Itoa(runtime.NumCPU()),
	"commit.interval.ms=10000",
	"statestore.cache.max.bytes=134217728",
	"consumer.max.poll.records=10000",
	"consumer.receive.buffer.bytes=-1",
	"producer.batch.size=262144",
}

func sqlFile(name string) string { return filepath.Join("bench", "jobs", name+".sql") }

func (w workload) jobFile() string { return sqlFile(w.job) }

// files returns the files that make up the job on the named engine, in their order.
func (w workload) files(engine string) (files []string) {
	if w.tables != "" {
		files = append(files, sqlFile(w.tables))
	}
	if w.script != "" {
		files = append(files, filepath.Join("bench", "jobs", w.script+".py"))
	}
	if w.functions != "" {
		files = append(files, sqlFile(w.functions+"."+engine))
	}
	return append(files, w.jobFile())
}

// prepare builds the named engine.
func (b *bench) prepare(name string) (engine, error) {
	switch name {
	case pgweirName:
		return b.preparePgweir()
	case flinkName:
		return b.prepareJava(name, func(w workload, live bool) []string {
			args := []string{"Submit", strings.Join(w.files(name), ","), "execution.checkpointing.dir=file://" + b.runDir()}
			if !live {
				args = append(args, "kafka:scan.bounded.mode=latest-offset", "upsert-kafka:scan.bounded.mode=latest-offset")
			}
			return slices.Concat(args, flinkDefaults, w.flink, b.flinkSettings)
		})
	case streamsName:
		return b.prepareJava(name, func(w workload, _ bool) []string {
			return append([]string{"HourlyRevenue", strconv.Itoa(w.events), "application.id=" + streamsPrefix + rand.Text()}, streamsDefaults...)
		})
	}
	return engine{}, fmt.Errorf("unknown engine %q: choose from %s, %s and %s", name, pgweirName, flinkName, streamsName)
}

func (b *bench) preparePgweir() (engine, error) {
	binary := b.binary
	if binary == "" {
		binary = filepath.Join(b.scratch, "pgweir")
		build := exec.CommandContext(b.ctx, "go", "build", "-o", binary, ".")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			return engine{}, fmt.Errorf("build pgweir: %w\n%s", err, output)
		}
	}
	return engine{pgweirName, func(w workload, live bool) []string {
		line := append([]string{binary, "run"}, w.files(pgweirName)...)
		if live {
			return line
		}
		return append(line, "--until-end")
	}}, nil
}

func (b *bench) prepareJava(name string, args func(w workload, live bool) []string) (engine, error) {
	program, err := jvm.Build(b.ctx, ".", name, b.scratch)
	return engine{name, func(w workload, live bool) []string {
		options := append(strings.Fields(b.jvmOptions), "-Djava.io.tmpdir="+b.runDir())
		if w.heap != "" {
			options = append(options, "-Xmx"+w.heap)
		}
		return program.Command(append(options, args(w, live)...)...)
	}}, err
}

// runDir takes an engine's temporary files and checkpoints. It is deleted after each run.
func (b *bench) runDir() string { return filepath.Join(b.scratch, "run") }
