// Package conformance reads the cases that record what Flink gives for a job, and compares rows
// with them. A case is a folder:
//
//	job.sql                the job, with ${TOPIC}, ${KAFKA_BROKERS} and ${JDBC_URL}
//	events.jsonl           one Kafka message a line, for one partition
//	expected.jsonl         Flink's rows with nothing dropped
//	expected-strict.jsonl  optional: Flink's rows in streaming mode, where late events are dropped
package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The files of a case.
const (
	JobFile      = "job.sql"
	EventsFile   = "events.jsonl"
	ExpectedFile = "expected.jsonl"
	StrictFile   = "expected-strict.jsonl"
)

// ResultTable is the table that every case's job writes.
const ResultTable = "result_rows"

// Case is one folder.
type Case struct {
	Name   string
	Dir    string
	Job    string   // the text of the job file, with its variables unexpanded
	Events []string // the messages, byte for byte
}

// Load reads the case in dir.
func Load(dir string) (Case, error) {
	job, err := os.ReadFile(filepath.Join(dir, JobFile))
	if err != nil {
		return Case{}, fmt.Errorf("load conformance case: %w", err)
	}
	events, err := os.ReadFile(filepath.Join(dir, EventsFile))
	if err != nil {
		return Case{}, fmt.Errorf("load conformance case: %w", err)
	}
	c := Case{Name: filepath.Base(dir), Dir: dir, Job: string(job)}
	for line := range strings.Lines(string(events)) {
		c.Events = append(c.Events, strings.TrimSuffix(line, "\n"))
	}
	return c, nil
}

// LoadAll reads the case in every folder of root, in order of name. Finding none is an error.
func LoadAll(root string) ([]Case, error) {
	entries, err := os.ReadDir(root)
	if err != nil {
		return nil, fmt.Errorf("load conformance cases: %w", err)
	}
	var cases []Case
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		c, err := Load(filepath.Join(root, entry.Name()))
		if err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s holds no conformance case", root)
	}
	return cases, nil
}

// Path returns where one of the case's files is.
func (c Case) Path(file string) string { return filepath.Join(c.Dir, file) }

// HasStrict reports whether the case has a StrictFile.
func (c Case) HasStrict() bool {
	_, err := os.Stat(c.Path(StrictFile))
	return err == nil
}

// Check returns an error that lists the differences between got and the case's ExpectedFile or
// StrictFile, or nil if there are none.
func (c Case) Check(file string, got []Row) error {
	want, err := ReadRows(c.Path(file))
	if err != nil {
		return err
	}
	if err := Compare(want, got); err != nil {
		return fmt.Errorf("%s/%s: %w", c.Name, file, err)
	}
	return nil
}
