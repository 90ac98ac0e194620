package python

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"pgweir/internal/sql/value"
)

// Function is one of a script's functions, as a query calls it.
type Function struct {
	Name       string
	Parameters []value.Type
	Result     value.Type    // an ARRAY of rows, for a table function
	Timeout    time.Duration // of one call
}

// Outcome is what one call has given.
type Outcome struct {
	Value value.Value
	Err   error
}

// ErrNeverOpened is wrapped by the error of a function that failed to open the first time it was needed.
var ErrNeverOpened = errors.New("can't be opened")

var errTimeout = errors.New("the call didn't return")

type callMessage struct {
	Function   string          `json:"function"`
	Parameters []typeMessage   `json:"parameters"`
	Result     typeMessage     `json:"result"`
	Rows       json.RawMessage `json:"rows"`
}

type resultsMessage struct {
	Results []json.RawMessage `json:"results"`
	Errors  map[int]string    `json:"errors"`  // by row
	Unready string            `json:"unready"` // why the function's open method failed
}

// workerFault says that the worker died or hung in a call, and has been ended.
type workerFault struct{ error }

func (f workerFault) Unwrap() error { return f.error }

// Call calls a function with each of some rows of arguments, and returns the outcomes of the first ones, at
// least one. Its error is about no row: the worker can't be started, or ctx has ended.
func (s *Script) Call(ctx context.Context, f *Function, rows [][]value.Value) ([]Outcome, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	outcomes, err := s.callBatch(ctx, f, rows)
	if _, faulted := errors.AsType[workerFault](err); !faulted {
		return outcomes, err
	}
	fmt.Fprintf(s.host.Output, "%s: function %s: %v; starting it again\n", s.source.Name, f.Name, err)
	// The fault may lie in any of the rows, or in none. Calling them one at a time tells.
	for _, row := range rows {
		outcome, err := s.callAlone(ctx, f, row)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, outcome)
		if errors.Is(outcome.Err, errTimeout) || errors.Is(outcome.Err, errExited) {
			break
		}
	}
	return outcomes, nil
}

// callAlone blames a row if its call hangs, or ends two workers running; one may have been killed from outside.
func (s *Script) callAlone(ctx context.Context, f *Function, row []value.Value) (Outcome, error) {
	outcomes, err := s.callBatch(ctx, f, [][]value.Value{row})
	if _, faulted := errors.AsType[workerFault](err); faulted && !errors.Is(err, errTimeout) {
		outcomes, err = s.callBatch(ctx, f, [][]value.Value{row})
	}
	if fault, faulted := errors.AsType[workerFault](err); faulted {
		return Outcome{Err: fault.error}, nil
	}
	if err != nil {
		return Outcome{}, err
	}
	return outcomes[0], nil
}

func (s *Script) callBatch(ctx context.Context, f *Function, rows [][]value.Value) ([]Outcome, error) {
	if err := s.prepare(ctx, f); err != nil {
		return nil, err
	}
	// The worker answers when it has spent a tenth of a second, so this bounds one call and not the whole batch.
	limited, cancel := context.WithTimeoutCause(ctx, f.Timeout, fmt.Errorf("%w in %s (pgweir.function-timeout)", errTimeout, f.Timeout))
	defer cancel()
	reply, err := exchange[resultsMessage](limited, s.worker, newCallMessage(f, rows))
	if err == nil && (len(reply.Results) == 0 || len(reply.Results) > len(rows)) {
		err = fmt.Errorf("the Python process gave %d results for %d rows", len(reply.Results), len(rows))
	}
	if err != nil {
		s.stopWorker()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, workerFault{err}
	}
	outcomes := make([]Outcome, len(reply.Results))
	for i, result := range reply.Results {
		outcomes[i].Value, outcomes[i].Err = readValue(f.Result, result)
		if reason, failed := reply.Errors[i]; failed {
			outcomes[i].Err = errors.New(s.secrets.mask(reason))
		}
	}
	return outcomes, nil
}

// prepare makes sure that there is a worker, and that it has opened a function. That has no time limit, as it may load a model.
func (s *Script) prepare(ctx context.Context, f *Function) error {
	if s.worker == nil {
		if err := s.restart(ctx); err != nil {
			return err
		}
	}
	if s.worker.opened[f.Name] {
		return nil
	}
	reply, err := exchange[resultsMessage](ctx, s.worker, newCallMessage(f, nil))
	if err != nil {
		s.stopWorker()
		return fmt.Errorf("open function %s: %w", f.Name, err)
	}
	switch reason := s.secrets.mask(reply.Unready); {
	case reason != "" && !s.hasOpened[f.Name]:
		return fmt.Errorf("function %s %w: %s", f.Name, ErrNeverOpened, reason)
	case reason != "":
		return fmt.Errorf("open function %s again: %s", f.Name, reason)
	}
	s.worker.opened[f.Name] = true
	s.hasOpened[f.Name] = true
	return nil
}

// newCallMessage asks for as many of the rows as fit in a few megabytes.
func newCallMessage(f *Function, rows [][]value.Value) callMessage {
	const enoughBytes = 4 << 20
	message := callMessage{Function: strings.ToLower(f.Name), Parameters: []typeMessage{}, Result: newTypeMessage(f.Result), Rows: []byte("[")}
	for _, parameter := range f.Parameters {
		message.Parameters = append(message.Parameters, newTypeMessage(parameter))
	}
	parameter := func(i int) value.Type { return f.Parameters[i] }
	for i := 0; i < len(rows) && len(message.Rows) < enoughBytes; i++ {
		if i > 0 {
			message.Rows = append(message.Rows, ',')
		}
		message.Rows = appendList(message.Rows, rows[i], parameter)
	}
	message.Rows = append(message.Rows, ']')
	return message
}
