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

	"pgweir/internal/retry"
)

// How long messages may wait while the brokers acknowledge none.
const (
	noticeAfter = 2 * time.Second
	// firstSilenceLimit holds until the first acknowledgement. Silence from the start is more
	// often a broker that advertises a wrong address than a restart.
	firstSilenceLimit = 30 * time.Second
	silenceLimit      = 10 * time.Minute
)

// dialWatcher is a client hook that remembers why a broker couldn't be reached.
type dialWatcher struct{ lastError atomic.Pointer[error] }

func (l *dialWatcher) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err != nil {
		l.lastError.Store(&err)
	}
}

func (l *dialWatcher) cause() error {
	if fault := l.lastError.Load(); fault != nil {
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
	)
	outage := retry.Outage{Log: log, Began: "waiting for Kafka", Ended: "Kafka is back"}
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if p.Sent() > sent || p.Unconfirmed() == 0 {
			outage.Clear()
			sent = p.Sent()
			silence = 0
			p.dials.lastError.Store(nil)
			continue
		}
		silence += noticeAfter / 4
		limit := silenceLimit
		if sent == 0 {
			limit = firstSilenceLimit
		}
		switch {
		case silence >= limit:
			p.fail(fmt.Errorf("send to topic %s: gave up after %s: %w", p.topic, limit, p.dials.cause()))
			return
		case silence >= noticeAfter:
			outage.Note(fmt.Errorf("%w (%d messages are sent)", p.dials.cause(), sent))
		}
	}
}
