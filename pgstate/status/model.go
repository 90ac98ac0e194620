package status

import (
	"fmt"

	"pgweir/internal/trouble"
)

// Job is a row of the view pgweir.status, with the rows of the other views that are the
// job's. The views' comments say what each field means. Times are ISO
// 8601 text, and those without an offset are on the wall clock of TimeZone.
type Job struct {
	Name               string   `json:"name"`
	State              string   `json:"state"`
	WaitingFor         string   `json:"waiting_for"`
	Warnings           []string `json:"warnings"`
	Instances          int      `json:"instances"`
	Lag                int64    `json:"lag"`
	LagBytes           int64    `json:"lag_bytes"`
	Rate               float64  `json:"rate"`
	Watermark          *string  `json:"watermark"`
	TimeZone           string   `json:"time_zone"`
	HeldBy             *string  `json:"held_by"`
	OpenWindows        int64    `json:"open_windows"`
	Records            int64    `json:"records"`
	Counted            int64    `json:"counted"`
	Overdue            int64    `json:"overdue"`
	Filtered           int64    `json:"filtered"`
	Late               int64    `json:"late"`
	Rejected           int64    `json:"rejected"`
	Published          int64    `json:"published"`
	Corrected          int64    `json:"corrected"`
	Refused            int64    `json:"refused"`
	CommonestRejection *string  `json:"commonest_rejection"`
	StateRows          int64    `json:"state_rows"`
	StateBytes         int64    `json:"state_bytes"`
	LastCommit         *string  `json:"last_commit"`
	Unsent             int64    `json:"unsent"`
	LockedTable        *string  `json:"locked_table"`

	// Troubles has WaitingFor if there is a remedy for that, and then each of the Warnings.
	Troubles []trouble.Trouble `json:"troubles"`
	Refusal  *string           `json:"refusal"` // the reason for one of the refused rows, without its values
	Rebuild  *Rebuild          `json:"rebuild"`
	Rebuilds *string           `json:"rebuilds,omitempty"` // the job that this one computes anew

	Partitions    []Partition      `json:"partitions"`
	Stages        []Stage          `json:"stages"`
	Slots         []Slot           `json:"slots"`
	Inserts       []Insert         `json:"inserts"`
	Operators     []Operator       `json:"operators"`
	Sources       map[string]int64 `json:"sources"` // the records read, by table
	UnsentByTopic map[string]int64 `json:"unsent_by_topic"`
}

// Insert is a row of the view pgweir.inserts.
type Insert struct {
	Name      string `json:"insert_name"`
	Records   int64  `json:"records"`
	Counted   int64  `json:"counted"`
	Filtered  int64  `json:"filtered"`
	Late      int64  `json:"late"`
	Rejected  int64  `json:"rejected"`
	Published int64  `json:"published"`
	Corrected int64  `json:"corrected"`
}

// Operator is a row of the view pgweir.operators.
type Operator struct {
	Stage      int     `json:"stage"`
	Insert     string  `json:"insert_name"`
	Kind       string  `json:"kind"`
	RowsIn     int64   `json:"rows_in"`
	RowsOut    int64   `json:"rows_out"`
	StateRows  int64   `json:"state_rows"`
	StateBytes int64   `json:"state_bytes"`
	Watermark  *string `json:"watermark"`
	WaitingFor string  `json:"waiting_for"`
}

// Rebuild is a row of the view pgweir.rebuild_status.
type Rebuild struct {
	Inserts     []string `json:"inserts"`
	Running     bool     `json:"running"`
	Done        int64    `json:"done"`
	Total       int64    `json:"total"`
	SecondsLeft *int64   `json:"seconds_left"`
	AppliesFrom *string  `json:"applies_from"`
	Trouble     *string  `json:"trouble"`
	StartedAt   string   `json:"started_at"`
}

// Partition is a row of the view pgweir.partitions.
type Partition struct {
	Source    string  `json:"source"`
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	Unit      string  `json:"unit"`
	Lag       int64   `json:"lag"`
	Watermark *string `json:"watermark"`
	Idle      bool    `json:"idle"`
	Owner     *string `json:"owner"`
}

// Label names the partition as the views' sentences do.
func (p Partition) Label() string {
	if p.Unit == "bytes" {
		return "table " + p.Topic
	}
	return fmt.Sprintf("partition %d of %s", p.Partition, p.Topic)
}

// Stage is a row of the view pgweir.stage_status.
type Stage struct {
	Stage       int     `json:"stage"`
	Insert      string  `json:"insert_name"`
	Kind        string  `json:"kind"`
	Watermark   *string `json:"watermark"`
	OpenWindows int64   `json:"open_windows"`
	WaitingFor  string  `json:"waiting_for"`
	OpenView    string  `json:"open_view"`
}

// Slot is one of a job's replication slots on the job's own server.
type Slot struct {
	Name          string `json:"name"`
	Active        bool   `json:"active"`
	RetainedBytes int64  `json:"retained_bytes"`
}

// Timeline is a stage's slices around its watermark.
type Timeline struct {
	Stage  int `json:"stage"`
	Slices []struct {
		Start string `json:"start"`
		End   string `json:"end"`
		Rows  int64  `json:"rows"`
		State string `json:"state"` // open, published, corrected, refused or empty
	} `json:"slices"`
}
