// Package outbox is the format of the messages that a commit leaves in Postgres'
// log for logical replication to deliver. They are transactional, so nothing
// uncommitted is ever read, and they are in no table, so nothing piles up.
package outbox

import (
	"strings"

	"pgweir/internal/pgwire"
)

// Job is a job's uuid, which its messages and replication slots are named for.
type Job string

// SlotPrefix begins the name of every slot and publication of the job.
func (j Job) SlotPrefix() string { return "pgweir_" + strings.ReplaceAll(string(j), "-", "") + "_" }

// TailSlotPrefix begins the names of the slots that follow the job's results.
// Commits leave messages for them only while one exists.
func (j Job) TailSlotPrefix() string { return j.SlotPrefix() + "tail_" }

// TailPrefix marks messages that hold JSON Lines, each a Change.
func (j Job) TailPrefix() string { return "pgweir " + string(j) + " tail" }

// SinkPrefix marks messages with records for one Kafka sink. Their content is a
// pgwire.Tuple whose fields are keys and values in turn.
func (j Job) SinkPrefix(sink string) string { return "pgweir " + string(j) + " sink " + sink }

// Records calls each for the records in a sink's message. A nil value is a tombstone.
func Records(content []byte, each func(key, value []byte)) {
	var key []byte
	for i, field := range pgwire.Tuple(content).Fields() {
		if i%2 == 0 {
			key = field
		} else {
			each(key, field)
		}
	}
}

// Change is what happened to a result row. A line for tail is the JSON object
// {"change": Change, "table": name, "row": {column: value, ...}}.
type Change string

// The changes.
const (
	Published Change = "published"
	Corrected Change = "corrected"
	Deleted   Change = "deleted"
)
