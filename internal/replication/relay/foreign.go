package relay

import (
	"strings"

	"pgweir/internal/replication"
	"pgweir/internal/replication/outbox"
)

// checkForeign fails at an unsent message for a topic that this instance's file doesn't have. An
// edit has added that topic, and acknowledging the message would lose its records.
func (f *forwarder) checkForeign(message outbox.Logged) error {
	if message.Position <= f.stored.Sent || !strings.HasPrefix(message.Prefix, f.store.UUID().TopicPrefix("")) {
		return nil
	}
	if _, genuine := f.secret.Open(message); !genuine {
		return nil
	}
	return replication.Stop("another instance has started an edited version of job %q; run this one with that file too", f.name)
}
