package kafkain

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/twmb/franz-go/pkg/kbin"

	"pgweir/internal/source"
)

const (
	fetchKey        = 1
	authenticateKey = 36
	fetchVersion    = 11 // the last with fixed-width lengths, which extractBatches relies on
	// oldestFetchVersion came with Kafka 0.11, and is the first that tells of transactions.
	oldestFetchVersion = 4

	// maxBatchBytes limits a record batch, both as sent and decompressed.
	maxBatchBytes = 32 << 20
	// replySlack is room in a fetch reply for all that isn't records.
	replySlack = 64 << 10
)

var (
	errWantsTLS = errors.New("it answered with a TLS alert")
	errTooOld   = errors.New("pgweir reads from Kafka 0.11 or later, and this broker is older; upgrade it")
	errTooLarge = fmt.Errorf("a record batch is larger than the limit of %s; have the producer send smaller messages or batches",
		humanize.IBytes(maxBatchBytes))
)

// fetchInterceptor is the connection under a sarama.Broker. It takes the record batches out
// of fetch replies, and passes on the rest of them and all other traffic.
//
// Left to sarama, a reply gets a new buffer, is decompressed whole, and has a
// struct built for each record: that is most of the cost of reading, with no
// bound on memory. It also hides batches that compaction has emptied.
//
// A connection has one request in flight, so only failed needs to be atomic.
type fetchInterceptor struct {
	net.Conn
	// borrow waits for a buffer of the given length. It is called once a reply
	// has begun to arrive, so a long poll holds none.
	borrow func(size int) ([]byte, error)
	// batches has the last fetch reply's record sets, which lie in the borrowed buffer.
	batches map[source.Partition][]byte

	lastKey    uint16 // of the last request
	dueVersion int16  // of the fetch whose reply is next, or 0
	unread     []byte // what sarama has yet to read of that reply
	scratch    []byte
	readBefore bool
	failed     atomic.Pointer[error]
}

// Dial makes the interceptor its own dialer for sarama.
func (t *fetchInterceptor) Dial(_, _ string) (net.Conn, error) { return t, nil }

// Write gets a whole request at a time: size, key, version and the rest.
func (t *fetchInterceptor) Write(request []byte) (int, error) {
	t.lastKey = binary.BigEndian.Uint16(request[4:])
	if t.lastKey == fetchKey {
		t.dueVersion = int16(binary.BigEndian.Uint16(request[6:]))
		if t.dueVersion < oldestFetchVersion {
			return 0, fatal{errTooOld}
		}
	}
	return t.Conn.Write(request)
}

func (t *fetchInterceptor) Read(p []byte) (n int, err error) {
	if t.dueVersion != 0 {
		if err := t.receiveFetch(); err != nil {
			return 0, err
		}
	}
	if len(t.unread) > 0 {
		n = copy(p, t.unread)
		t.unread = t.unread[n:]
		return n, nil
	}
	n, err = t.Conn.Read(p)
	if !t.readBefore && bytes.HasPrefix(p[:n], []byte{0x15, 0x03}) {
		// These bytes begin a TLS alert. Taken for a size, they would ask for 350 MB.
		n = 0
		err = errWantsTLS
	}
	t.readBefore = true
	if err != nil {
		cause := err
		t.failed.CompareAndSwap(nil, &cause)
	}
	return n, err
}

// takeBatches returns the last fetch reply's record sets, and forgets them.
func (t *fetchInterceptor) takeBatches() map[source.Partition][]byte {
	batches := t.batches
	t.batches = nil
	return batches
}

// failure returns the first read error, as sarama drops some while it connects.
func (t *fetchInterceptor) failure() error {
	if err := t.failed.Load(); err != nil {
		return *err
	}
	return nil
}

func (t *fetchInterceptor) receiveFetch() error {
	version := t.dueVersion
	t.dueVersion = 0
	var prefix [4]byte
	if _, err := io.ReadFull(t.Conn, prefix[:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(prefix[:])
	if size > maxBatchBytes+replySlack {
		return fatal{errTooLarge}
	}
	reply, err := t.borrow(int(size))
	if err != nil {
		return err
	}
	for filled := 0; filled < len(reply); {
		// Neither the wait for a buffer nor a slow line counts as silence.
		if err := t.SetReadDeadline(time.Now().Add(requestTimeout)); err != nil {
			return err
		}
		n, err := t.Conn.Read(reply[filled:])
		filled += n
		if err != nil && filled < len(reply) {
			return err
		}
	}
	return t.extractBatches(reply, version)
}

// extractBatches notes the record sets of a reply, and leaves in rest the same reply with
// empty ones.
func (t *fetchInterceptor) extractBatches(reply []byte, version int16) error {
	// The sizes of the fields to step over.
	header := 8   // correlation id and throttle
	offsets := 18 // error, high-water mark and stable offset
	replica := 0  // the preferred one to read from
	if version >= 5 {
		offsets += 8 // log start
	}
	if version >= 7 {
		header += 6 // error and session_id
	}
	if version >= 11 {
		replica = 4
	}
	t.batches = map[source.Partition][]byte{}
	out := append(t.scratch[:0], 0, 0, 0, 0)
	in := kbin.Reader{Src: reply}
	pending := reply // not yet copied to out
	in.Span(header)
	for topics := in.ArrayLen(); topics > 0 && in.Ok(); topics-- {
		topic := in.String()
		for partitions := in.ArrayLen(); partitions > 0 && in.Ok(); partitions-- {
			number := in.Int32()
			in.Span(offsets)
			in.Span(16*int(max(in.ArrayLen(), 0)) + replica) // aborted transactions
			out = append(out, pending[:len(pending)-len(in.Src)]...)
			out = append(out, 0, 0, 0, 0)
			t.batches[source.Partition{Topic: topic, Number: number}] = in.NullableBytes()
			pending = in.Src
		}
	}
	if err := in.Complete(); err != nil {
		return fmt.Errorf("malformed fetch reply: %w", err)
	}
	out = append(out, pending...)
	binary.BigEndian.PutUint32(out, uint32(len(out)-4))
	t.scratch = out
	t.unread = out
	return nil
}
