// Package plan turns job files into a checked plan: what to read, how rows
// flow through stateless steps and stateful stages, and where they go.
// Everything that can be wrong with a job file is found here, offline.
package plan

import (
	"time"

	"pgweir/internal/format/decode"
	"pgweir/internal/kafkaconf"
	"pgweir/internal/source"
	"pgweir/internal/sql/aggregate"
	"pgweir/internal/sql/expr"
	"pgweir/internal/sql/value"
	"pgweir/windows"
)

// Job is everything that one run does. It lists only tables that are used.
type Job struct {
	Name       string
	SQL        string // the files' text, with secrets masked and ${VAR} left as written
	Postgres   string // the postgres:// URL for state and results, with its login; "" if none is known
	Settings   Settings
	Definition Definition
	Sources    []*Source
	Sinks      []*Sink
	Inserts    []*Insert
	Stages     []*Stage // of all INSERTs, each after those that feed it
	Notes      []string // legal but probably unintended things, to say at start

	explanation string
}

// Lookups lists the job's lookup joins.
func (j *Job) Lookups() (lookups []*Lookup) {
	var flows []*Flow
	for _, insert := range j.Inserts {
		flows = append(flows, insert.Flows...)
	}
	for _, stage := range j.Stages {
		flows = append(flows, stage.Inputs...)
	}
	for _, flow := range flows {
		for _, step := range flow.Steps {
			if lookup, ok := step.(*Lookup); ok {
				lookups = append(lookups, lookup)
			}
		}
	}
	return lookups
}

// Settings are the SET options that pgweir acts on, with defaults filled in.
type Settings struct {
	Zone         *time.Location // table.local-time-zone
	IdleTimeout  time.Duration  // table.exec.source.idle-timeout; 0 for never
	Retention    time.Duration  // pgweir.state-retention
	MaxClockSkew time.Duration  // pgweir.max-clock-skew
	Strict       bool           // pgweir.allowed-lateness is set
	Lateness     time.Duration  // its value
	SkipGaps     bool           // pgweir.on-data-loss is 'skip', not 'stop'
}

// Definition is a job's meaning as canonical, readable lines, free of layout,
// aliases, addresses and secrets. Comparing two tells what an edit changed.
type Definition struct {
	Identity []string `json:"identity"` // topics, result tables and keys, zone, windows, group keys, aggregates
	Before   []string `json:"before"`   // what happens to a record before it is counted
	After    []string `json:"after"`    // what happens to a window's row after GROUP BY
}

// Source is a table that is read. Its row holds Schema.Columns and then, if
// Time is set, the event time.
type Source struct {
	Name   string // its name in the job file, without catalog and database
	Topics []string
	Kafka  *kafkaconf.Config // shared by sources on one cluster with the same settings
	CDC    *CDC              // instead of Kafka; Topics is then the one name schema.table
	Start  source.Bound
	End    *source.Bound // scan.bounded.mode; nil to read for ever

	Format *decode.Format
	Schema decode.Schema

	Time     *expr.Expr    // the WATERMARK column, over Schema.Columns; nil without one
	Delay    time.Duration // how far the watermark trails it
	Retracts bool          // rows can be taken back
	// AppendOnly is set on a table of changes that the user says has none but
	// inserts. A row that is taken back then stops the job.
	AppendOnly bool
}

// CDC says where a postgres-cdc table is.
type CDC struct {
	URL           string // postgres://, with the login
	Schema, Table string
	Slot          string // "" to derive one from the job
	Publication   string // debezium.publication.name; "" for one of the job's own
	Snapshot      bool   // scan.startup.mode is 'initial', not 'latest-offset'
	Key           []string
}

// Sink is a table that is written. Tables of the job file that name the same
// Postgres table are one Sink.
type Sink struct {
	Name    string
	Columns []value.Field // as declared; TableName folds them for Postgres
	Key     []int         // the PRIMARY KEY's columns
	Table   *TableName    // a jdbc sink, or
	Topic   *TopicSink    // a kafka or upsert-kafka sink
}

// TableName is a Postgres table's name as Postgres stores it.
type TableName struct {
	Schema string // "" for the connection's search path
	Name   string
}

// TopicSink says where and how a sink's rows go to Kafka.
type TopicSink struct {
	Kafka       *kafkaconf.Config
	Topic       string
	Upsert      bool              // upsert-kafka: deletions are tombstones
	Changes     bool              // a kafka sink in the format debezium-json: updates and deletions are change events
	Partitioner string            // sink.partitioner: "default", "fixed" or "round-robin"
	Options     map[string]string // the format, key.* and value.* options
}

// appendOnly reports whether the sink has no way to take a row back.
func (s *Sink) appendOnly() bool {
	return s.Topic != nil && !s.Topic.Upsert && !s.Topic.Changes
}

// Insert is one INSERT statement. Each record has one outcome in each.
type Insert struct {
	// Name is the sink's name; further INSERTs into that sink add #2, #3, ...
	Name string
	Sink *Sink
	// Flows end in the sink's columns, with exactly its types. Either all start
	// at sources, or all at stages.
	Flows []*Flow
	// Admit is set where changes go straight to a sink with a key and NOT NULL columns.
	// It is a condition on the sink's row, for each row but those that are taken back,
	// which may have only their key. Every other INSERT checks NOT NULL in its Flows.
	Admit *expr.Expr
}

// Flow takes the rows of a source or of a stage through stateless steps. Flows
// that end in the same place are a UNION ALL. A stage feeds exactly one flow.
type Flow struct {
	Source *Source
	Stage  *Stage
	Steps  []Step // the last is always a *Project
}

// Step is a *Filter, *Project, *Lookup, *Expand or *Repeat.
type Step interface{ step() }

// Filter keeps the rows for which Condition is TRUE.
type Filter struct{ Condition *expr.Expr }

// Project replaces the row.
type Project struct{ Columns []*expr.Expr }

// Lookup appends the columns of each matching row of a Postgres table.
type Lookup struct {
	URL       string // postgres://, with the login
	Table     TableName
	Columns   []value.Field // those that are used, as declared
	Keys      []int         // the Columns that must equal Probes
	Probes    []*expr.Expr  // over the incoming row, each of its key's type
	Condition *expr.Expr    // the rest of ON, over the joined row; may be nil
	Left      bool
	CacheRows int
	// CacheTTL is how long a row that was read may be used again. With 0, a record sees
	// the table as it stood at some moment after the record reached Kafka.
	CacheTTL    time.Duration
	CacheMisses bool // CacheTTL also holds for a key that matched no row
}

// Expand repeats the row for each window that holds Time, and appends the
// WindowColumns. Its windows are never sessions.
type Expand struct {
	Window windows.Spec
	Time   *expr.Expr
}

// Repeat emits the row as many times as its BIGINT column Count says.
type Repeat struct{ Count int }

func (*Filter) step()  {}
func (*Project) step() {}
func (*Lookup) step()  {}
func (*Expand) step()  {}
func (*Repeat) step()  {}

// The positions of the columns that a window adds, and how many they are.
const (
	WindowStart = iota // TIMESTAMP(3)
	WindowEnd          // TIMESTAMP(3)
	WindowTime         // TIMESTAMP(3), or TIMESTAMP_LTZ(3) if the time column is
	WindowColumns
)

// Stage is a GROUP BY or a Top-N: an operation with state in Postgres.
//
// Its input row is the time (a NULL TIMESTAMP(3) if there is no window), the
// Keys, then the Values. Its output row is the WindowColumns (NULL if there is
// no window), the Keys, then the Aggregates; or, with Rank, the Keys, the
// Values and the row's number as a BIGINT.
type Stage struct {
	Number int // from 1, in the order of Job.Stages; no resumable edit changes it
	Insert *Insert
	Inputs []*Flow // either all from sources, or all from stages

	Window   windows.Spec
	Time     value.Type // TIMESTAMP or TIMESTAMP_LTZ
	Proctime bool       // the time is the clock's
	OnUpdate bool       // rows appear as they change, not when the window closes
	Retracts bool       // a source can take rows back
	// Final is set if the stage's rows reach a sink that can't take a row back. Each
	// window is then published once: idleness doesn't flush it, and later events are late.
	Final bool

	Keys []value.Field // never nested; names are unique and say what the key is
	// Partition is how many of the first Keys share their sessions. It is
	// len(Keys) for every other kind of window.
	Partition  int
	Values     []value.Field
	Aggregates []aggregate.Call // Args and Filter are positions in Values
	Rank       *Rank
}

// Inherits reports whether the stage has no windows of its own but works within
// those of the stages that feed it, as a Top-N does.
func (s *Stage) Inherits() bool {
	return s.Inputs[0].Stage != nil && s.Window == windows.Spec{Kind: windows.Tumble, Size: 1} && s.OnUpdate
}

// Rank numbers the rows of each window and key, and keeps the first Limit.
//
// Its stage is fed by stages. The time is their window_end - 1 ms as a
// TIMESTAMP(3), the window is a TUMBLE of 1 ms, OnUpdate is set, and the first
// key is their window_start.
type Rank struct {
	Order []Order
	Limit int
}

// Order is one item of an ORDER BY.
type Order struct {
	Value      int // the position in Stage.Values
	Descending bool
	NullsFirst bool
}
