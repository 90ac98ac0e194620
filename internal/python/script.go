package python

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pgweir/internal/sql/syntax"
	"pgweir/internal/sql/value"
)

// IsScript reports whether a job file is a Python script.
func IsScript(path string) bool { return strings.EqualFold(filepath.Ext(path), ".py") }

// Host is what a script needs of the program that runs it.
type Host struct {
	// Describe returns the columns of the table or view that some statements declare last.
	Describe func(statements syntax.File) ([]value.Field, error)
	// Output takes what the script prints, with secrets masked.
	Output io.Writer
}

// Script is a script that has been run. It is safe for concurrent use.
type Script struct {
	// SQL is its job. It has the script's name, and errors in it give the script's lines.
	SQL syntax.File

	source    syntax.File
	host      Host
	secrets   secretVariables
	functions []string // their CREATE FUNCTION statements

	mutex     sync.Mutex
	worker    *process        // nil until it is next needed
	hasOpened map[string]bool // the functions that some worker has opened
}

type startMessage struct {
	Modules map[string]string `json:"modules"`
	Path    string            `json:"path"`
	Source  []byte            `json:"source"`
}

// scriptMessage is what a script says before it becomes a worker. One of its fields is set.
type scriptMessage struct {
	Describe []placedText `json:"describe"`
	Failure  *placedText  `json:"failure"`
	Job      *recordedJob `json:"job"`
}

type recordedJob struct {
	Lines     []placedText `json:"lines"`
	Functions []string     `json:"functions"`
}

// placedText is a line of SQL or a message, with its place in the user's files.
type placedText struct {
	Text string `json:"text"`
	File string `json:"file"`
	Line int    `json:"line"`
}

type columnsMessage struct {
	Columns []describedField `json:"columns"`
}

type describedField struct {
	Name   string           `json:"name"`
	Type   string           `json:"type"`
	Fields []describedField `json:"fields"` // of a ROW
}

// Run runs a script until it has submitted its job. Unless ctx has ended, its error is a *syntax.Error.
func Run(ctx context.Context, source syntax.File, host Host) (*Script, error) {
	if len(source.Text) > syntax.MaxFileSize {
		return nil, syntax.Outside(source.Name).Errorf("the script is larger than the limit of 1 MB; move its data into a file of its own")
	}
	s := &Script{source: source, host: host, secrets: findSecretVariables(), hasOpened: map[string]bool{}}
	job, err := s.start(ctx)
	if _, placed := errors.AsType[*syntax.Error](err); err != nil && !placed && ctx.Err() == nil {
		return nil, syntax.Outside(source.Name).Errorf("%v", err)
	} else if err != nil {
		return nil, err
	}
	s.SQL = s.fileOf(job.Lines)
	s.functions = job.Functions
	if len(s.functions) == 0 {
		s.Close()
	}
	return s, nil
}

// HasFunctions reports whether the script has declared any.
func (s *Script) HasFunctions() bool { return len(s.functions) > 0 }

// Close ends the script's process. A later call of a function runs the script again.
func (s *Script) Close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.stopWorker()
}

func (s *Script) stopWorker() {
	if s.worker != nil {
		s.worker.stop()
		s.worker = nil
	}
}

// start runs the script in a new process, which becomes the worker.
func (s *Script) start(ctx context.Context) (job *recordedJob, err error) {
	sources, err := modules()
	if err != nil {
		return nil, err
	}
	s.worker, err = startProcess(func(line string) { fmt.Fprintln(s.host.Output, s.secrets.mask(line)) })
	if err != nil {
		return nil, err
	}
	job, err = s.record(ctx, startMessage{Modules: sources, Path: s.source.Name, Source: s.source.Text})
	if err != nil {
		s.stopWorker()
	}
	return job, err
}

// restart is start for a script that has run before.
func (s *Script) restart(ctx context.Context) error {
	job, err := s.start(ctx)
	if err == nil && !slices.Equal(job.Functions, s.functions) {
		s.stopWorker()
		err = errors.New("it declares other functions than it did the first time")
	}
	if err != nil {
		return fmt.Errorf("run %s again, for its functions: %w", s.source.Name, err)
	}
	return nil
}

// record answers the script's questions until it has handed over its job.
func (s *Script) record(ctx context.Context, start startMessage) (*recordedJob, error) {
	message, err := exchange[scriptMessage](ctx, s.worker, start)
	for err == nil && message.Describe != nil {
		var columns []value.Field
		columns, err = s.host.Describe(s.fileOf(message.Describe))
		if err == nil {
			message, err = exchange[scriptMessage](ctx, s.worker, columnsMessage{describeFields(columns)})
		}
	}
	switch {
	case errors.Is(err, errExited):
		return nil, fmt.Errorf("%w before the script had handed over its job", err)
	case err != nil:
		return nil, err
	case message.Failure != nil:
		return nil, &syntax.Error{File: message.Failure.File, Line: message.Failure.Line, Message: s.secrets.mask(message.Failure.Text)}
	case message.Job == nil:
		return nil, errors.New("the Python process wrote something that is no message")
	}
	return message.Job, nil
}

func (s *Script) fileOf(lines []placedText) syntax.File {
	file := syntax.File{Name: s.source.Name, Origins: []syntax.Origin{}}
	for _, line := range lines {
		file.Text = append(file.Text, s.secrets.unexpand(line.Text)+"\n"...)
		file.Origins = append(file.Origins, syntax.Origin{File: line.File, Line: line.Line})
	}
	return file
}

func describeFields(fields []value.Field) []describedField {
	described := make([]describedField, len(fields))
	for i, field := range fields {
		described[i] = describedField{Name: field.Name, Type: spellType(field.Type), Fields: []describedField{}}
		if field.Type.Kind == value.KindRow {
			described[i].Fields = describeFields(field.Type.Fields)
		}
	}
	return described
}

// spellType is Type.String with the fields' names quoted, so that it can be parsed again.
func spellType(t value.Type) string {
	if !t.IsNested() {
		return t.String()
	}
	parts := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		parts[i] = spellType(field.Type)
		if t.Kind == value.KindRow {
			parts[i] = "`" + strings.ReplaceAll(field.Name, "`", "``") + "` " + parts[i]
		}
	}
	return fmt.Sprintf("%s<%s>", t.Kind, strings.Join(parts, ", "))
}
