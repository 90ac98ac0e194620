package replication

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	// heartbeat is how often the server hears what is acknowledged, and is asked for
	// its position.
	heartbeat = 250 * time.Millisecond
	// senderTimeout is how soon the server takes the slot from a reader that has hung.
	senderTimeout = "10s"
	maxSilence    = 20 * time.Second
)

var errShutdown = errors.New("the server is shutting down")

// Stream is a replication connection. Its methods belong to one goroutine.
type Stream struct {
	conn  *pgconn.PgConn
	event Event
	acked atomic.Uint64
	// receives counts each start and each end of a wait for the server, so it is odd during
	// one. The heartbeat tells a silent server from it, and Next needn't read the clock.
	receives atomic.Int64

	replyRequests int // keepalives in a row that have asked for a reply
	replyNow      chan struct{}
	stopHeartbeat context.CancelFunc // nil until Start
	heartbeats    sync.WaitGroup
}

// Dial opens a replication connection.
func (s *Server) Dial(ctx context.Context) (*Stream, error) {
	config := s.config.Config.Copy()
	config.RuntimeParams["replication"] = "database"
	config.RuntimeParams["wal_sender_timeout"] = senderTimeout
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	return &Stream{conn: conn, replyNow: make(chan struct{}, 1)}, nil
}

// Temporary is a slot that goes when its connection does.
type Temporary struct {
	Name     string
	Start    LSN
	Snapshot string // shows the database as of Start, until the connection's next command
}

// CreateTemporary makes a slot whose name begins with prefix.
func (s *Stream) CreateTemporary(ctx context.Context, prefix string, waiter *Waiter) (slot Temporary, err error) {
	defer waiter.whileCreating()()
	slot.Name = prefix + strings.ToLower(rand.Text()[:10])
	made, err := pglogrepl.CreateReplicationSlot(ctx, s.conn, slot.Name, "pgoutput",
		pglogrepl.CreateReplicationSlotOptions{Temporary: true, SnapshotAction: "EXPORT_SNAPSHOT"})
	if err != nil {
		return slot, err
	}
	slot.Snapshot = made.SnapshotName
	slot.Start, err = pglogrepl.ParseLSN(made.ConsistentPoint)
	return slot, err
}

// Subscription says what to stream.
type Subscription struct {
	Slot, Publication string
	From              LSN  // transactions that committed before it are left out
	Messages          bool // include those of pg_logical_emit_message
}

// Start begins streaming, which goes on until ctx ends. It fails with ErrSlotLost, or
// with an error that is InUse.
func (s *Stream) Start(ctx context.Context, sub Subscription) error {
	starting, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	err := pglogrepl.StartReplication(starting, s.conn, ident(sub.Slot), sub.From, pglogrepl.StartReplicationOptions{PluginArgs: []string{
		"proto_version '1'", fmt.Sprintf("publication_names '%s'", strings.ReplaceAll(ident(sub.Publication), "'", "''")), fmt.Sprintf("messages '%t'", sub.Messages),
	}})
	if hasCode(err, codeNoSuchThing, codeWrongState) {
		return fmt.Errorf("%w: %w", ErrSlotLost, err)
	}
	if err != nil {
		return err
	}
	ctx, s.stopHeartbeat = context.WithCancel(ctx)
	s.heartbeats.Go(func() { s.sendHeartbeats(ctx) })
	return nil
}

// sendHeartbeats talks to the server even while the reader is held up. When it returns, Next fails.
func (s *Stream) sendHeartbeats(ctx context.Context) {
	defer func() { _ = s.conn.Conn().SetReadDeadline(time.Now()) }() // fails only if reading does too
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	var lastReceives int64
	heardAt := time.Now()
	for s.sendStatus(maxSilence) == nil && time.Since(heardAt) < maxSilence {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-s.replyNow:
		}
		receives := s.receives.Load()
		stillWaiting := receives == lastReceives && receives%2 == 1
		if !stillWaiting {
			heardAt = time.Now()
		}
		lastReceives = receives
	}
}

// sendStatus tells the server what has been acknowledged, and asks for its position.
func (s *Stream) sendStatus(timeout time.Duration) error {
	if err := s.conn.Conn().SetWriteDeadline(time.Now().Add(timeout)); err != nil {
		return err
	}
	return pglogrepl.SendStandbyStatusUpdate(context.Background(), s.conn, pglogrepl.StandbyStatusUpdate{WALWritePosition: LSN(s.acked.Load()), ReplyRequested: true})
}

// Next waits for the next event, which lasts until the next call. While the server
// is alive there are several a second.
func (s *Stream) Next() (*Event, error) {
	for {
		s.receives.Add(1)
		received, err := s.conn.Frontend().Receive()
		s.receives.Add(1)
		if err != nil {
			return nil, fmt.Errorf("the replication connection is lost: %w", err)
		}
		switch received := received.(type) {
		case *pgproto3.ErrorResponse:
			return nil, pgconn.ErrorResponseToPgError(received)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			return nil, errShutdown
		case *pgproto3.CopyData:
			return &s.event, s.parse(received.Data)
		}
	}
}

// parse reads a message of pgoutput, or a keepalive, into the event.
func (s *Stream) parse(data []byte) error {
	if len(data) == 0 {
		return io.ErrUnexpectedEOF
	}
	if data[0] == pglogrepl.XLogDataByteID {
		logged, err := pglogrepl.ParseXLogData(data[1:])
		if err != nil {
			return err
		}
		s.replyRequests = 0
		return s.event.parse(logged.WALData)
	}
	alive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
	s.event.Kind = Keepalive
	s.event.Position = alive.ServerWALEnd
	if !alive.ReplyRequested {
		return err
	}
	// A server that is shutting down asks over and over, and waits until all that it
	// has sent is acknowledged. That takes a commit, perhaps on the same server, so only hanging up lets it go.
	s.replyRequests++
	if s.replyRequests > 2 {
		return errShutdown
	}
	s.ReplyNow()
	return nil
}

// ReplyNow tells the server what has been acknowledged, without waiting for the heartbeat.
func (s *Stream) ReplyNow() {
	select {
	case s.replyNow <- struct{}{}:
	default:
	}
}

// Ack tells the server, soon, that nothing before a position will be needed again. It
// may be called from any goroutine. The position must not be before the slot's, which
// older servers would move back.
func (s *Stream) Ack(position LSN) { s.acked.Store(uint64(position)) }

// Buffered reports whether more has arrived already.
func (s *Stream) Buffered() bool { return s.conn.Frontend().ReadBufferLen() > 0 }

// Close acknowledges for the last time and hangs up.
func (s *Stream) Close() {
	if s.stopHeartbeat == nil {
		Hangup(s.conn)
		return
	}
	s.stopHeartbeat()
	s.heartbeats.Wait()
	socket := s.conn.Conn()
	frontend := s.conn.Frontend()
	if s.sendStatus(time.Second) == nil && socket.SetReadDeadline(time.Now().Add(time.Second)) == nil {
		// The server closes its end once it has taken that in and let go of the slot.
		frontend.Send(&pgproto3.Terminate{})
		if frontend.Flush() == nil {
			_, _ = io.Copy(io.Discard, socket) // a server that is slow to do so costs only the wait
		}
	}
	Hangup(s.conn)
}
