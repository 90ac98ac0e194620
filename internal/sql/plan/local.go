package plan

import (
	"io"
	"os"
	"strings"

	"pgweir/internal/format/decode"
	"pgweir/internal/source"
	"pgweir/internal/source/local"
	"pgweir/internal/sql/option"
)

// The connectors that need no server.
const (
	filesystemConnector = "filesystem"
	datagenConnector    = "datagen"
	printConnector      = "print"
	blackholeConnector  = "blackhole"
)

// Console is where the rows of a print or blackhole table go. Such a table is planned as a topic
// of changes. Its messages are lines such as +I[1, a], unless the sink's Options name a format.
type Console struct {
	Connector string
	Prefix    string // of each line
	Out       io.Writer
	// Table, if set, names a table in the schema pgweir that takes the records instead. A rebuild
	// holds a topic's records back there.
	Table string
}

// checkLocalOptions refuses the options that a table with one of those connectors doesn't have.
func checkLocalOptions(o *option.Set, connector string) {
	o.Known("a "+connector+" table", option.Local[connector], func(key string) bool {
		return connector == filesystemConnector && decode.Owns(key) || connector == datagenConnector && strings.HasPrefix(key, "fields.")
	})
}

// Local returns the source's input if that needs no server, and otherwise nil.
func (s *Source) Local() local.Input {
	switch {
	case s.Files != nil:
		return s.Files
	case s.Generator != nil:
		return s.Generator
	}
	return nil
}

func (p *planner) connectFiles(s *Source, o *option.Set) error {
	o.Require("path", "rides.csv")
	if o.Has("source.monitor-interval") {
		o.Fail("source.monitor-interval", "'source.monitor-interval' is not supported: a run reads the files that are there when it starts, "+
			"and the next run those that have been added; remove the option")
	}
	path := p.address(o, "path", "")
	if scheme, _, remote := strings.Cut(path, "://"); remote && scheme != "file" {
		o.Fail("path", "'path' must be on this machine, and %s:// is not supported; copy the files here, or mount them", scheme)
	}
	path = strings.TrimPrefix(strings.TrimPrefix(path, "file://"), "file:")
	var err error
	s.Format, err = decode.NewFileFormat(p.formatOptions(o), s.Schema.Physical)
	reportFormatError(o, err)
	if o.Err() != nil {
		return o.Err()
	}
	s.Files = &local.Files{Path: path, Format: s.Format.Value, Columns: fieldNames(s.Schema.Physical)}
	s.Topics = []string{path}
	s.Start = source.Bound{Mode: source.FromEarliest}
	s.End = &source.Bound{Mode: source.FromLatest}
	return nil
}

func (p *planner) connectGenerator(s *Source, o *option.Set) error {
	var err error
	s.Format, err = decode.NewFormat(map[string]string{"format": decode.JSON}, s.Schema.Physical)
	if err != nil {
		o.Fail("connector", "datagen makes no INTERVAL, and no MAP whose keys aren't STRING")
		return o.Err()
	}
	s.Generator = local.NewGenerator(o, s.Schema.Physical, p.job.Settings.Zone)
	s.Topics = []string{local.GeneratedTopic}
	s.Start = source.Bound{Mode: source.FromEarliest}
	if s.Generator.Rows != source.NoLimit {
		s.End = &source.Bound{Mode: source.FromLatest}
	}
	return o.Err()
}

// consoleSink completes the sink of a print or blackhole table.
func (p *planner) consoleSink(s *Sink, o *option.Set, connector string) (*Sink, error) {
	console := &Console{Connector: connector, Out: os.Stdout}
	if identifier := o.Text("print-identifier"); identifier != "" {
		console.Prefix = identifier + "> "
	}
	switch {
	case connector == blackholeConnector:
		console.Out = io.Discard
	case o.Flag("standard-error"):
		console.Out = os.Stderr
	}
	s.Key = nil // every change is printed, whatever its key
	s.Topic = &TopicSink{Topic: s.Name, Changes: true, Console: console}
	for _, other := range p.job.Sinks {
		if other.Name == s.Name && other.Topic != nil && other.Topic.Console != nil {
			if *other.Topic.Console != *console || !sameColumns(other, s) {
				o.Fail("connector", "the job writes two different %s tables named %s; rename one", connector, s.Name)
			}
			return other, o.Err()
		}
	}
	p.job.Sinks = append(p.job.Sinks, s)
	return s, o.Err()
}
