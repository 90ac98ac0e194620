package sink

import (
	"pgweir/internal/replication/outbox"
)

// message collects content for Postgres' log, in parts that a reader can hold.
type message struct {
	prefix string
	// The job and topic are set if the content is records for Kafka, which status counts until they are sent.
	job   outbox.Job
	topic string
	parts []messagePart
}

type messagePart struct {
	content []byte
	records int
}

func (m *message) add(content []byte) {
	const maxPart = 512 << 10
	if len(m.parts) == 0 || len(m.parts[len(m.parts)-1].content) >= maxPart {
		m.parts = append(m.parts, messagePart{})
	}
	last := &m.parts[len(m.parts)-1]
	last.content = append(last.content, content...)
	last.records++
}

func (m *message) send(commit *Commit) error {
	for _, part := range m.parts {
		digest := outbox.Digest(m.prefix, part.content)
		if _, err := commit.Exec(emitMessageSQL, m.prefix, part.content, digest, part.records, m.topic, string(m.job)); err != nil {
			return err
		}
	}
	return nil
}
