package plan

import (
	"time"

	"pgweir/internal/format/decode"
	"pgweir/internal/kafkaconf"
	"pgweir/internal/operator"
	"pgweir/internal/source"
	"pgweir/internal/source/local"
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
	Stages     []*Stage    // of all INSERTs, each after those that feed it
	Functions  []*Function // the users' functions that it calls
	Notes      []string    // legal but probably unintended things, to say at start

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
	StateTTL     time.Duration  // table.exec.state.ttl; 0 for none
	MaxClockSkew time.Duration  // pgweir.max-clock-skew
	Strict       bool           // pgweir.allowed-lateness is set
	Lateness     time.Duration  // its value
	SkipGaps     bool           // pgweir.on-data-loss is 'skip', not 'stop'
}

// Definition is a job's meaning as canonical, readable lines, free of layout,
// aliases, addresses and secrets. Comparing two tells what an edit changed.
type Definition struct {
	Version  int      `json:"version"`  // of the stored format; see FormatVersion
	Identity []string `json:"identity"` // topics, result tables and keys, zone, windows, group keys, aggregates
	Before   []string `json:"before"`   // what happens to a record before it is counted
	After    []string `json:"after"`    // what happens to a window's row after GROUP BY

	// Keys has a line for each table of changes that declares a key. Its stored rows are known by that key.
	Keys []string `json:"keys,omitempty"`
	// RowColumns has, for each table of changes without a key, the columns that it declared when the job began.
	// A row whose message has no key is known by those columns, whatever has been declared since.
	RowColumns map[string][]string `json:"row_columns,omitempty"`
	// InheritsRows is set if the job began in format 1, which stored no rows of a table of
	// changes. It is known once the job has been registered.
	InheritsRows bool `json:"inherits_rows,omitempty"`
	// SignedZeros is set unless the job began in a program whose rows of state had 0.0 for -0.0.
	SignedZeros bool `json:"signed_zeros,omitempty"`
	// PacksDistinct is set unless the job began in a program that stored a row for each DISTINCT value.
	PacksDistinct bool `json:"packs_distinct,omitempty"`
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

	// With one of these, Topics has one item: the pattern's text, the path, or local.GeneratedTopic.
	Pattern   *source.Pattern  // selects Kafka's topics
	Files     *local.Files     // instead of Kafka
	Generator *local.Generator // instead of Kafka

	Format *decode.Format
	Schema decode.Schema

	Time     *expr.Expr    // the WATERMARK column, over Schema.Columns; nil without one
	Delay    time.Duration // how far the watermark trails it
	Retracts bool          // it is a table of changes, whose rows can be taken back
	// AppendOnly is set on a table of changes that the user says has none but
	// inserts. A row that is taken back then stops the job.
	AppendOnly bool
	// Versions is set if a table of changes is read for a temporal join; see decode.NewVersionDecoder.
	Versions bool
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
	Topic   *TopicSink    // a kafka, upsert-kafka, print or blackhole sink
}

// WritesKafka reports whether the sink's rows go to a Kafka topic.
func (s *Sink) WritesKafka() bool { return s.Topic != nil && s.Topic.Console == nil }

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
	Console     *Console          // instead of Kafka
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
// that end in the same place are a UNION ALL.
type Flow struct {
	Source *Source
	Stage  *Stage
	Steps  []Step // the last is a *Project, unless the rows need no step at all
	// Table is set if the Source is a table of changes. The rows go there first, and on from there.
	Table *Stage
}

// Step is a *Filter, *Project, *Lookup, *Call, *Expand, *Unnest or *Repeat.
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

// Stage is a node of the plan's graph: an operator, with its state in Postgres.
type Stage struct {
	Number int // from 1; it names the stage's tables, and no resumable edit changes it
	Insert *Insert
	Inputs []*Flow // they end in the rows that Shape describes
	// Sources names the tables whose records reach the stage.
	Sources []string

	operator.Shape
	Operator operator.Spec

	// Appends is set if the stage is Weighted, and never takes a row back.
	Appends bool
	// UniqueColumns lists columns of a Weighted stage's rows in which no two that are out at
	// once agree. It is nil if there are none, and empty if there is one row at most.
	UniqueColumns []int
	// Trails is how far, in milliseconds, a row's event time can be behind the stage's
	// watermark when the row first appears.
	Trails int64
	// GrowsForGood says what the stage keeps that retention never deletes, if anything.
	GrowsForGood string
	// OneRowPerGroup is set if a window and a key tell which of the stage's rows is meant.
	OneRowPerGroup bool
	// Inherits is set if the stage has no windows of its own, but works within those of the
	// stages that feed it, as a Top-N does. Its time is then their last millisecond, its
	// window is that long, and its first key is their start.
	Inherits bool
	// Editable is set if an edit after the GROUP BY can change what the stage's state
	// means. The state is then made anew from the rows that are kept for the stage.
	Editable bool
	// Later is set if the stage has no windows and a later one takes its time from the keys.
	Later *LaterWindow
	// Changes is set if the stage stores the rows of a table of changes. It has no Inputs.
	Changes *ChangeTable

	picksByTime bool // it has a FIRST_VALUE or LAST_VALUE
	// revisesOldRows is set if a new row can take back one of any age, as in a Top-N. The
	// windows that follow must then keep their state.
	revisesOldRows bool
}

// LaterWindow is the first stage with windows after a stage without. The stage without
// keeps its state for good, so only the later stage can tell that an event is late.
type LaterWindow struct {
	Stage *Stage
	Time  *expr.Expr // over the first stage's window columns and keys
}
