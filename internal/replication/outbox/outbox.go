// Package outbox is the format of the messages that a commit leaves in Postgres'
// log for logical replication to deliver. They are transactional, so nothing
// uncommitted is ever read, and they are in no table, so nothing piles up.
//
// Any role can write messages to the log, so each is signed; see Secret.
package outbox

import (
	"encoding/binary"
	"errors"
	"strings"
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

// TailPublication names the empty publication that those slots are read through.
func (j Job) TailPublication() string { return j.SlotPrefix() + "tail" }

// TopicPrefix marks messages with records for one Kafka topic. Their content is a
// pgwire.Tuple whose fields are keys and values in turn.
func (j Job) TopicPrefix(topic string) string { return "pgweir " + string(j) + " topic " + topic }

// MaxRecord is what a broker takes by default, less the framing. A larger record
// would hold up all behind it.
const MaxRecord = 1_000_000

// ErrMalformed reports content that no commit wrote.
var ErrMalformed = errors.New("the message is not a list of keys and values")

// Records calls each for the records in a topic's message. A nil value is a tombstone.
func Records(content []byte, each func(key, value []byte)) error {
	for len(content) > 0 {
		var record [2][]byte
		for i := range record {
			if len(content) < 4 {
				return ErrMalformed
			}
			length := int(int32(binary.BigEndian.Uint32(content)))
			content = content[4:]
			if length > len(content) {
				return ErrMalformed
			}
			if length >= 0 {
				record[i] = content[:length]
				content = content[length:]
			}
		}
		each(record[0], record[1])
	}
	return nil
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
