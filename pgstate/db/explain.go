package db

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"pgweir/internal/trouble"
)

// Explain puts a failure of the connection to Postgres in plain words, in place of the driver's
// account of each attempt. It returns any other error as it is, and one that wraps an explained
// error too, so that what a caller has added is kept.
func Explain(err error) error {
	_, answered := errors.AsType[*pgconn.PgError](err)
	_, overHTTP := errors.AsType[*url.Error](err)
	_, explained := errors.AsType[*redacted](err)
	if err == nil || answered || overHTTP || explained {
		return err
	}
	connecting, isConnecting := errors.AsType[*pgconn.ConnectError](err)
	network, onNetwork := errors.AsType[*net.OpError](err)
	lookup, inDNS := errors.AsType[*net.DNSError](err)
	ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	unreachable := func(why string) error {
		address := net.JoinHostPort(connecting.Config.Host, strconv.Itoa(int(connecting.Config.Port)))
		return &redacted{err, fmt.Sprintf("Postgres at %s can't be reached (%s)", address, why)}
	}
	switch {
	case isConnecting && inDNS:
		return unreachable(lookup.Err)
	case isConnecting && timedOut(err):
		return unreachable("it doesn't answer")
	case isConnecting && onNetwork:
		return unreachable(network.Err.Error())
	case isConnecting && ended:
		return unreachable("the connection was closed")
	case isConnecting:
		return err
	case pgconn.Timeout(err):
		return &redacted{err, trouble.PostgresSlow}
	case ended, onNetwork:
		return &redacted{err, "Postgres has closed the connection"}
	default:
		return err
	}
}
