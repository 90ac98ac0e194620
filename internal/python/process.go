package python

import (
	"bufio"
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"time"
)

var (
	//go:embed standin/bootstrap.py
	bootstrap string
	//go:embed standin/pyflink/*.py standin/pyflink/*/*.py
	standIn embed.FS
)

const (
	maxMessage = 32 << 20 // bytes; the stand-in's replies stay under 16 MB
	// exitWait is how long a process may take to exit once its input is closed.
	exitWait = 2 * time.Second
)

// errExited says that the process ended where a message was due.
var errExited = errors.New("the Python process ended")

// process is a running Python. It belongs to one goroutine, though any may kill it.
type process struct {
	command *exec.Cmd
	input   io.WriteCloser
	replies *io.PipeReader
	scanner *bufio.Scanner
	exited  chan struct{}
	opened  map[string]bool // the functions whose open method has run
}

// interpreter finds the user's Python.
func interpreter() (string, error) {
	if named := os.Getenv("PGWEIR_PYTHON"); named != "" {
		return named, nil
	}
	for _, name := range []string{"python3", "python"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("a .py job needs Python, and there is no python3 on the PATH; name one in PGWEIR_PYTHON, " +
		"or run the SQL that pgweir sql JOB.py prints on a machine that has Python")
}

// startProcess starts a Python that waits for its first message. What it prints goes to output, a line at a time.
func startProcess(output func(line string)) (*process, error) {
	program, err := interpreter()
	if err != nil {
		return nil, err
	}
	replies, repliesEnd := io.Pipe()
	printed := &lineWriter{emit: output}
	command := exec.Command(program, "-B", "-c", bootstrap) //nolint:gosec // the user has chosen the program
	command.Env = append(os.Environ(), "PYTHONIOENCODING=utf-8")
	command.Stdout = repliesEnd
	command.Stderr = printed
	command.WaitDelay = time.Second // a child of the script may keep the pipes open
	input, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("can't start Python: %w", err)
	}
	p := &process{
		command: command, input: input, replies: replies, scanner: bufio.NewScanner(replies),
		exited: make(chan struct{}), opened: map[string]bool{},
	}
	p.scanner.Buffer(nil, maxMessage)
	go func() {
		_ = command.Wait() // receive reports how it ended
		printed.flush()
		close(p.exited)
		_ = repliesEnd.Close()
	}()
	return p, nil
}

// modules returns the stand-in's source, by file name.
func modules() (map[string]string, error) {
	sources := map[string]string{}
	return sources, fs.WalkDir(standIn, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		source, err := standIn.ReadFile(path)
		sources[strings.TrimPrefix(path, "standin/")] = string(source)
		return err
	})
}

// exchange sends a request, and returns the next message. If ctx ends first, it kills the process.
func exchange[Reply, Request any](ctx context.Context, p *process, request Request) (reply Reply, err error) {
	line, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	defer context.AfterFunc(ctx, p.kill)()
	_, _ = p.input.Write(append(line, '\n')) // if the process has ended, the read below says how
	if p.scanner.Scan() {
		if err := json.Unmarshal(p.scanner.Bytes(), &reply); err != nil {
			return reply, fmt.Errorf("the Python process wrote something that is no message: %w", err)
		}
		return reply, nil
	}
	p.kill()
	<-p.exited
	if ctx.Err() != nil {
		return reply, context.Cause(ctx)
	}
	return reply, fmt.Errorf("%w (%s)", errExited, p.command.ProcessState)
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // it may have exited already
	_ = p.replies.Close()
}

// stop asks the process to exit, and kills it if it doesn't.
func (p *process) stop() {
	_ = p.input.Close()
	_ = p.replies.Close()
	defer time.AfterFunc(exitWait, p.kill).Stop()
	<-p.exited
}

// lineWriter hands on whole lines, so that a secret is never split between two.
type lineWriter struct {
	emit    func(line string)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	const longestLine = 1 << 20
	w.partial = append(w.partial, p...)
	for {
		line, rest, found := bytes.Cut(w.partial, []byte("\n"))
		if !found {
			break
		}
		w.emit(string(line))
		w.partial = rest
	}
	if len(w.partial) > longestLine {
		w.flush()
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.emit(string(w.partial))
	}
	w.partial = nil
}
