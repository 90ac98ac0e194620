package main

import (
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

// moveAway puts a proxy on loopback between the engine and the database, which makes each
// round trip that much longer. The connections through it end when the engine closes them.
func (db *database) moveAway(roundTrip time.Duration) (stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	config := db.Config()
	server := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	db.jdbc = strings.Replace(db.jdbc, server, listener.Addr().String(), 1)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go delayReplies(client, server, roundTrip)
		}
	}()
	return func() { _ = listener.Close() }, nil
}

// A reply is bytes from the server, on their way to the client.
type reply struct {
	bytes []byte
	due   time.Time
}

// delayReplies joins a client to the server until either hangs up. Requests pass at once.
// Each reply is held back by the delay, and many may be on their way, as on a long cable.
func delayReplies(client net.Conn, address string, delay time.Duration) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return // the engine reports the closed connection
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	replies := make(chan reply, 1024)
	go func() {
		defer close(replies)
		for {
			buffer := make([]byte, 32<<10)
			size, err := server.Read(buffer)
			if err != nil {
				return
			}
			replies <- reply{buffer[:size], time.Now().Add(delay)}
		}
	}()
	for r := range replies {
		time.Sleep(time.Until(r.due))
		_, _ = client.Write(r.bytes) // a client that has gone ends the copy above, and so the replies
	}
}

// distance measures jobs with Postgres 5 ms away, as in another zone, each against itself on loopback.
func (b *bench) distance() (findings []finding, err error) {
	for _, near := range workloads {
		if !slices.Contains([]string{"hourly", "keys-uniform", "copy-keyed"}, near.name) {
			continue
		}
		far := near
		far.name += ", 5 ms away"
		far.roundTrip = 5 * time.Millisecond
		found, err := contrast(near, far)(b)
		if err != nil {
			return nil, err
		}
		findings = append(findings, found...)
	}
	return findings, nil
}
