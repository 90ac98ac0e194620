package produce

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// How long messages may wait while the brokers acknowledge none.
const (
	noticeAfter = 2 * time.Second
	// firstPatience holds until the first acknowledgement. Silence from the start is more
	// often a broker that advertises a wrong address than a restart.
	firstPatience = 30 * time.Second
	patience      = 10 * time.Minute
)

// link is a client hook that remembers why a broker couldn't be reached.
type link struct{ lastFault atomic.Pointer[error] }

func (l *link) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil {
		l.lastFault.Store(&err)
	}
}

func (l *link) cause() error {
	if fault := l.lastFault.Load(); fault != nil {
		return *fault
	}
	return errors.New("the broker acknowledges nothing")
}

// watchOutages logs when acknowledgements stop and resume, and fails the producer if
// they stay away. The client itself tries again for ever. It returns when ctx ends.
func (p *Producer) watchOutages(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(noticeAfter / 4)
	defer ticker.Stop()
	var (
		sent    = p.Sent()
		silence time.Duration // counted in ticks, so that a suspended process isn't taken for an outage
		noticed bool
	)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if p.Sent() > sent || p.Unconfirmed() == 0 {
			if noticed {
				log.Info("Kafka is back")
			}
			sent = p.Sent()
			silence = 0
			noticed = false
			p.link.lastFault.Store(nil)
			continue
		}
		silence += noticeAfter / 4
		limit := patience
		if sent == 0 {
			limit = firstPatience
		}
		switch {
		case silence >= limit:
			p.fail(fmt.Errorf("send to topic %s: gave up after %s: %w", p.topic, limit, p.link.cause()))
			return
		case silence >= noticeAfter && !noticed:
			log.Warn("waiting for Kafka", "sent", sent, "cause", p.link.cause())
			noticed = true
		}
	}
}
