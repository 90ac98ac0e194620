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

	"pgweir/internal/kafkaconf"
)

const (
	dialTimeout    = 5 * time.Second
	requestTimeout = 10 * time.Second // of silence, while a reply is due
)

// brokerConn is one connection to one broker. It serves one call at a time, and is
// of no use after a call has failed.
type brokerConn struct {
	address     string
	broker      *sarama.Broker
	interceptor *fetchInterceptor
}

// dial connects and logs in. A reply on the connection may take as long as patience.
func (r *Reader) dial(ctx context.Context, address string, replyTimeout time.Duration) (*brokerConn, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	dial := dialer.DialContext
	if r.config.Net.TLS.Enable {
		dial = (&tls.Dialer{NetDialer: dialer, Config: r.config.Net.TLS.Config}).DialContext
	}
	conn, err := dial(ctx, "tcp", address)
	if err != nil {
		return nil, r.explainDial(address, err)
	}
	c := &brokerConn{address: address, broker: sarama.NewBroker(address), interceptor: &fetchInterceptor{Conn: conn}}

	// The interceptor has to sit above TLS, so sarama gets a connection that is already secure.
	config := *r.config
	config.Net.TLS.Enable = false
	config.Net.TLS.Config = nil
	config.Net.Proxy.Enable = true
	config.Net.Proxy.Dialer = c.interceptor
	config.Net.ReadTimeout = replyTimeout
	config.Net.WriteTimeout = requestTimeout
	if err := c.broker.Open(&config); err != nil {
		c.close()
		return nil, fatal{fmt.Errorf("configure the Kafka client: %w", err)}
	}
	loginCtx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	defer context.AfterFunc(loginCtx, c.close)()
	_, err = c.broker.Connected()
	if err == nil {
		err = c.interceptor.failure()
	}
	if err != nil {
		c.close()
		if c.interceptor.lastKey == authenticateKey && errors.Is(err, io.EOF) { // how some brokers say no
			err = sarama.ErrSASLAuthenticationFailed
		}
		return nil, r.explainDial(address, cmp.Or(loginCtx.Err(), err))
	}
	return c, nil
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
	case errors.Is(err, kafkaconf.ErrTokenRefused):
		advice = "can't be logged in to"
	case errors.Is(err, kafkaconf.ErrNoToken):
		return err
	case errors.Is(err, sarama.ErrSASLAuthenticationFailed) && r.config.Net.SASL.TokenProvider != nil:
		advice = "refused the token; check that it trusts the token's issuer, and that this identity may connect"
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
func (c *brokerConn) close() {
	_ = c.interceptor.Close() // first, as a call holds the broker's lock
	_ = c.broker.Close()      // fails only if it is closed already
}

// call sends one request. The method is one of sarama.Broker's.
func call[Q, A any](ctx context.Context, r *Reader, c *brokerConn, method func(*sarama.Broker, Q) (A, error), request Q) (A, error) {
	stop := context.AfterFunc(ctx, c.close)
	answer, err := method(c.broker, request)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		c.close()
		if isFatal(err) {
			return answer, fmt.Errorf("the Kafka broker at %s: %w", c.address, err)
		}
		return answer, r.explainLoss(c.address, err)
	}
	r.answered.Store(true)
	return answer, nil
}

// ask is call on a pooled connection to an address.
func ask[Q, A any](ctx context.Context, r *Reader, address string, method func(*sarama.Broker, Q) (A, error), request Q) (answer A, err error) {
	r.mu.Lock()
	c := r.idle[address]
	delete(r.idle, address)
	r.mu.Unlock()
	if c == nil {
		c, err = r.dial(ctx, address, requestTimeout)
		if err != nil {
			return answer, err
		}
	}
	answer, err = call(ctx, r, c, method, request)
	if err != nil {
		return answer, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.idle[address] == nil && r.open.Err() == nil {
		r.idle[address] = c
	} else {
		c.close()
	}
	return answer, nil
}
