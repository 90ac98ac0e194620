package outbox

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"

	"github.com/jackc/pglogrepl"
)

// Secret is the key that a database's messages are signed with.
//
// A message's content begins with a header: the log's position when it was signed, in 8
// bytes, and the HMAC-SHA256 of that position, the transaction's id and the Digest.
// Postgres computes the header, since only it knows the first two. A copy of a message
// fails in any other transaction.
type Secret []byte

const (
	positionSize = 8
	headerSize   = positionSize + sha256.Size
	// maxDrift is how far past its signing a message may lie. A transaction id comes round
	// again after 2^32 others, which write several times as much log.
	maxDrift = 4 << 30
)

// Logged is a message as a replication slot delivers it.
type Logged struct {
	Prefix   string
	Content  []byte
	Xid      uint32
	Position pglogrepl.LSN
}

// Digest sums up a message's prefix, which names its job and topic, and its content.
func Digest(prefix string, content []byte) []byte {
	hash := sha256.New()
	hash.Write(append([]byte(prefix), 0)) // no prefix holds a zero byte
	hash.Write(content)
	return hash.Sum(nil)
}

// Open returns a message's content without the header, if a job has signed it for this
// place in the log.
func (s Secret) Open(message Logged) (content []byte, genuine bool) {
	if len(message.Content) < headerSize {
		return nil, false
	}
	signedAt := message.Content[:positionSize]
	signature := message.Content[positionSize:headerSize]
	content = message.Content[headerSize:]

	mac := hmac.New(sha256.New, s)
	mac.Write(signedAt)
	mac.Write(binary.BigEndian.AppendUint32(nil, message.Xid))
	mac.Write(Digest(message.Prefix, content))
	drift := uint64(message.Position) - binary.BigEndian.Uint64(signedAt)
	if !hmac.Equal(signature, mac.Sum(nil)) || drift > maxDrift {
		return nil, false
	}
	return content, true
}
