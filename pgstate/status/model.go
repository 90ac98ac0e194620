package status

// Job is a row of the view pgweir.status, with the job's partitions, stages and
// replication slots. The view's comments say what each field means. Times are ISO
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

	Partitions []Partition `json:"partitions"`
	Stages     []Stage     `json:"stages"`
	Slots      []Slot      `json:"slots"`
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
		State string `json:"state"` // open, published or corrected
	} `json:"slices"`
}

// LetterText is the beginning of a dead letter, as text.
type LetterText struct {
	Insert    string  `json:"insert_name"`
	Topic     string  `json:"topic"`
	Partition int32   `json:"partition"`
	Offset    int64   `json:"record_offset"`
	Reason    string  `json:"reason"`
	Key       *string `json:"key"`
	Payload   *string `json:"payload"`
}
