package testenv

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Faults counts the faults that met traffic. One that was set but touched no connection is not counted.
type Faults struct {
	Cuts        int // calls of Cut that closed at least one connection
	BlackHoles  int // black holes that held back at least one byte
	LostCommits int // transactions that Postgres committed without the client hearing of it
}

// Proxy forwards TCP connections from a loopback port to one server, and breaks them on demand.
// Its methods are safe for concurrent use.
//
// Kafka clients leave a proxy for the address that the broker advertises, so one in front of a broker
// carries all traffic only if the broker advertises the proxy.
type Proxy struct {
	listener net.Listener
	target   string
	workers  sync.WaitGroup

	mu         sync.Mutex
	changed    *sync.Cond // a black hole ended or a link closed
	links      map[*link]struct{}
	closed     bool
	blackHole  bool
	holeFired  bool
	loseCommit bool
	faults     Faults
}

// A link is one client's connection and its twin to the server.
type link struct {
	client, server net.Conn
	closed         bool // guarded by Proxy.mu
}

// NewProxy starts a proxy to target (HOST:PORT), which stops when the test ends.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &Proxy{listener: listener, target: target, links: map[*link]struct{}{}}
	p.changed = sync.NewCond(&p.mu)
	p.workers.Go(p.accept)
	t.Cleanup(func() {
		p.locked(func() { p.closed = true })
		_ = listener.Close()
		p.Cut()
		p.workers.Wait()
	})
	return p
}

// PostgresProxy starts a proxy to the server of a Postgres URL, and returns the URL that goes through it.
// That URL turns TLS off, so that the proxy can recognise commits.
func PostgresProxy(t testing.TB, postgresURL string) (*Proxy, string) {
	t.Helper()
	address, err := url.Parse(postgresURL)
	require.NoError(t, err)
	if address.Port() == "" {
		address.Host += ":5432"
	}
	p := NewProxy(t, address.Host)
	query := address.Query()
	query.Set("sslmode", "disable")
	address.Host = p.Addr()
	address.RawQuery = query.Encode()
	return p, address.String()
}

// Addr is the HOST:PORT for clients to connect to.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Cut closes every open connection. New ones are served.
func (p *Proxy) Cut() {
	p.locked(func() {
		if len(p.links) > 0 {
			p.faults.Cuts++
		}
		for l := range p.links {
			p.sever(l)
		}
	})
}

// BlackHole lets nothing through, on old connections or new, until Resume. Not even a close gets
// through, so a server keeps the session, and the locks, of a client that has given up.
func (p *Proxy) BlackHole() {
	p.locked(func() {
		if !p.blackHole {
			p.blackHole = true
			p.holeFired = false
		}
	})
}

// Resume ends a black hole. What it held back is delivered, as TCP would do.
func (p *Proxy) Resume() {
	p.locked(func() { p.blackHole = false })
	p.changed.Broadcast()
}

// DropNextCommitReply lets the next COMMIT reach Postgres and succeed, and then closes that
// connection in place of passing on the reply.
func (p *Proxy) DropNextCommitReply() { p.locked(func() { p.loseCommit = true }) }

// Faults returns how many faults have fired so far.
func (p *Proxy) Faults() (fired Faults) {
	p.locked(func() { fired = p.faults })
	return fired
}

func (p *Proxy) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

// sever needs p.mu held.
func (p *Proxy) sever(l *link) {
	l.closed = true
	_ = l.client.Close()
	_ = l.server.Close()
	delete(p.links, l)
	p.changed.Broadcast()
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", p.target)
		if err != nil {
			_ = client.Close()
			continue
		}
		l := &link{client: client, server: server}
		p.locked(func() {
			p.links[l] = struct{}{}
			if p.closed {
				p.sever(l)
			}
		})
		p.workers.Go(func() { p.forward(l, server, client, nil) })
		p.workers.Go(func() { p.forward(l, client, server, new(commitSpotter)) })
	}
}

// forward copies one direction of a link, and closes the link when that direction ends.
func (p *Proxy) forward(l *link, to io.Writer, from io.Reader, replies *commitSpotter) {
	defer p.locked(func() { p.sever(l) })
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		if !p.admit(l, n, replies != nil && replies.sees(buffer[:n])) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

// admit waits out a black hole, and reports whether size bytes may go on.
func (p *Proxy) admit(l *link, size int, confirmsCommit bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.blackHole && !l.closed {
		if size > 0 && !p.holeFired {
			p.holeFired = true
			p.faults.BlackHoles++
		}
		p.changed.Wait()
	}
	if confirmsCommit && p.loseCommit && !l.closed {
		p.loseCommit = false
		p.faults.LostCommits++
		return false
	}
	return !l.closed
}

// commitReply is Postgres' CommandComplete message for a transaction that committed. Looking for the
// reply and not the request catches a COMMIT however it was sent: plain, prepared or in a batch.
const commitReply = "C\x00\x00\x00\x0bCOMMIT\x00"

// commitSpotter finds commitReply in a stream, also where it is split between reads.
type commitSpotter struct{ tail []byte }

func (s *commitSpotter) sees(chunk []byte) bool {
	s.tail = append(s.tail, chunk...)
	found := bytes.Contains(s.tail, []byte(commitReply))
	s.tail = append(s.tail[:0], s.tail[max(0, len(s.tail)-len(commitReply)+1):]...)
	return found
}
