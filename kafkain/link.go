package kafkain

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"

	"github.com/IBM/sarama"
)

const (
	dialTimeout    = 5 * time.Second
	requestTimeout = 10 * time.Second // of silence, while a reply is due
)

// link is one connection to one broker. It serves one call at a time, and is
// of no use after a call has failed.
type link struct {
	address string
	broker  *sarama.Broker
	tap     *tap
}

// dial connects and logs in. A reply on the link may take as long as patience.
func (r *Reader) dial(ctx context.Context, address string, patience time.Duration) (*link, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	dial := dialer.DialContext
	if r.config.Net.TLS.Enable {
		dial = (&tls.Dialer{NetDialer: dialer, Config: r.config.Net.TLS.Config}).DialContext
	}
	conn, err := dial(ctx, "tcp", address)
	if err != nil {
		return nil, r.explainDial(address, err)
	}
	l := &link{address: address, broker: sarama.NewBroker(address), tap: &tap{Conn: conn}}

	// The tap has to sit above TLS, so sarama gets a connection that is already secure.
	config := *r.config
	config.Net.TLS.Enable, config.Net.TLS.Config = false, nil
	config.Net.Proxy.Enable, config.Net.Proxy.Dialer = true, l.tap
	config.Net.ReadTimeout, config.Net.WriteTimeout = patience, requestTimeout
	if err := l.broker.Open(&config); err != nil {
		l.close()
		return nil, fatal{fmt.Errorf("configure the Kafka client: %w", err)}
	}
	loginCtx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	defer context.AfterFunc(loginCtx, l.close)()
	if _, err = l.broker.Connected(); err == nil {
		err = l.tap.failure()
	}
	if err != nil {
		l.close()
		if l.tap.lastKey == authenticateKey && errors.Is(err, io.EOF) { // how some brokers say no
			err = sarama.ErrSASLAuthenticationFailed
		}
		return nil, r.explainDial(address, cmp.Or(loginCtx.Err(), err))
	}
	return l, nil
}

// explainDial says why a connection failed. Until one has succeeded, a refusal
// is a fault in the settings; later it may be a rotation under way.
func (r *Reader) explainDial(address string, err error) error {
	var (
		untrusted *tls.CertificateVerificationError
		notTLS    tls.RecordHeaderError
		operation *net.OpError
		malformed *net.AddrError
		advice    string
	)
	switch {
	case errors.Is(err, sarama.ErrSASLAuthenticationFailed):
		advice = "refused the login; check the user name and password in 'properties.sasl.jaas.config'"
	case errors.Is(err, sarama.ErrUnsupportedSASLMechanism):
		advice = "does not offer this SASL mechanism; check 'properties.sasl.mechanism'"
	case errors.Is(err, sarama.ErrIllegalSASLState):
		advice = "expects no SASL login; check 'properties.security.protocol'"
	case errors.As(err, &untrusted):
		advice = "has a certificate that cannot be trusted; check the host name and 'properties.ssl.truststore.*'"
	case errors.As(err, &notTLS), errors.Is(err, errWantsTLS):
		advice = "speaks another protocol; check the port and 'properties.security.protocol'"
	case errors.As(err, &malformed):
		advice = "has no valid address; write 'properties.bootstrap.servers' as host:port"
	case errors.As(err, &operation) && operation.Op == "remote error":
		advice = "refused the TLS handshake; check the client certificate in 'properties.ssl.keystore.*'"
	default:
		return r.explainLoss(address, err)
	}
	err = fmt.Errorf("the Kafka broker at %s %s: %w", address, advice, err)
	if r.answered.Load() {
		return err
	}
	return fatal{err}
}

// explainLoss describes a broker that gave no answer. Kafka hangs up without a
// word on a client with the wrong protocol, but so does a proxy before a broker
// that is starting, so that is worth a hint and no more.
func (r *Reader) explainLoss(address string, err error) error {
	if !r.answered.Load() && (errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)) {
		return fmt.Errorf("the Kafka broker at %s hangs up; if it is running, check 'properties.security.protocol': %w", address, err)
	}
	return fmt.Errorf("the Kafka broker at %s is unreachable: %w", address, err)
}

// close also interrupts a call in progress.
func (l *link) close() {
	_ = l.tap.Close()    // first, as a call holds the broker's lock
	_ = l.broker.Close() // fails only if it is closed already
}

// call sends one request. The method is one of sarama.Broker's.
func call[Q, A any](ctx context.Context, r *Reader, l *link, method func(*sarama.Broker, Q) (A, error), request Q) (A, error) {
	stop := context.AfterFunc(ctx, l.close)
	answer, err := method(l.broker, request)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		l.close()
		if isFatal(err) {
			return answer, fmt.Errorf("the Kafka broker at %s: %w", l.address, err)
		}
		return answer, r.explainLoss(l.address, err)
	}
	r.answered.Store(true)
	return answer, nil
}

// ask is call on a pooled link to an address.
func ask[Q, A any](ctx context.Context, r *Reader, address string, method func(*sarama.Broker, Q) (A, error), request Q) (answer A, err error) {
	r.mu.Lock()
	l := r.idle[address]
	delete(r.idle, address)
	r.mu.Unlock()
	if l == nil {
		if l, err = r.dial(ctx, address, requestTimeout); err != nil {
			return answer, err
		}
	}
	if answer, err = call(ctx, r, l, method, request); err != nil {
		return answer, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.idle[address] == nil && r.life.Err() == nil {
		r.idle[address] = l
	} else {
		l.close()
	}
	return answer, nil
}
