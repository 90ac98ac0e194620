package sink

import (
	"pgweir/internal/replication/outbox"
)

// message collects content for Postgres' log, in parts that a reader can hold.
type message struct {
	prefix string
	parts  [][]byte
}

func (m *message) add(content []byte) {
	const maxPart = 512 << 10
	if len(m.parts) == 0 || len(m.parts[len(m.parts)-1]) >= maxPart {
		m.parts = append(m.parts, nil)
	}
	m.parts[len(m.parts)-1] = append(m.parts[len(m.parts)-1], content...)
}

func (m *message) send(commit *Commit) error {
	for _, part := range m.parts {
		if _, err := commit.Exec(emitMessageSQL, m.prefix, part, outbox.Digest(m.prefix, part)); err != nil {
			return err
		}
	}
	return nil
}
