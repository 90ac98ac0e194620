package retry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// The tests run on synctest's clock, so their times are exact and take no time.

var (
	errDown   = errors.New("down")
	errDenied = errors.New("denied")
)

func testLoop() Loop {
	return Loop{
		FirstPause:   100 * time.Millisecond,
		LongestPause: time.Second,
		Permanent:    func(err error) bool { return errors.Is(err, errDenied) },
	}
}

func TestLoopRepeatsWithGrowingPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var attempts []time.Time
		failures := 0
		loop := testLoop()
		loop.Failed = func(error) { failures++ }
		require.NoError(t, loop.Do(t.Context(), func() error {
			attempts = append(attempts, time.Now())
			if len(attempts) <= 2000 { // longer than the limit that backoff has by default
				return errDown
			}
			return nil
		}))
		require.Equal(t, 2000, failures)
		want := float64(loop.FirstPause)
		for i := 1; i < len(attempts); i++ {
			require.InEpsilon(t, want, float64(attempts[i].Sub(attempts[i-1])), 0.201)
			want = min(want*1.6, float64(loop.LongestPause))
		}
	})
}

func TestPermanentErrorEndsOnlyTheLoopThatCallsItSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		denied := fmt.Errorf("read the topic: %w", errDenied)
		inner := testLoop()
		inner.Failed = func(error) { t.Error("a permanent error was waited out") }
		outer := testLoop()
		outer.Permanent = func(error) bool { return false }
		attempts := 0
		require.NoError(t, outer.Do(t.Context(), func() error {
			attempts++
			if attempts == 3 {
				return nil
			}
			err := inner.Do(t.Context(), func() error { return denied })
			require.Same(t, denied, err)
			return err
		}))
		require.Equal(t, 3, attempts)
	})
}

func TestLoopGivesUpAtItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop := testLoop()
		loop.Limit = time.Minute
		start := time.Now()
		require.Same(t, errDown, loop.Do(t.Context(), func() error { return errDown }))
		require.WithinRange(t, time.Now(), start.Add(58*time.Second), start.Add(time.Minute))
	})
}

func TestEndOfContextEndsTheWait(t *testing.T) {
	errStopped := errors.New("stopped")
	for name, wait := range map[string]func(context.Context) error{
		"in a pause": func(ctx context.Context) error {
			return testLoop().Do(ctx, func() error { return errDown })
		},
		"in an attempt": func(ctx context.Context) error {
			return testLoop().Do(ctx, func() error {
				<-ctx.Done()
				return errDenied
			})
		},
		"in Sleep": func(ctx context.Context) error { return Sleep(ctx, time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeoutCause(t.Context(), time.Minute, errStopped)
				defer cancel()
				start := time.Now()
				require.Same(t, errStopped, wait(ctx))
				require.Equal(t, time.Minute, time.Since(start))
			})
		})
	}
}

func TestResetGoesBackToTheFirstPause(t *testing.T) {
	pauses := NewPauses(time.Second, time.Minute)
	for range 20 {
		pauses.Next()
	}
	require.InEpsilon(t, time.Minute, pauses.Next(), 0.201)
	pauses.Reset()
	require.InEpsilon(t, time.Second, pauses.Next(), 0.201)
}

func TestOutageIsLoggedWhenItBeginsAndEnds(t *testing.T) {
	const (
		began    = "level=WARN msg=waiting cause=down\n"
		repeated = "level=WARN msg=waiting cause=denied\n"
		ended    = "level=INFO msg=back waited=1m30s\n"
	)
	for repeatEvery, want := range map[time.Duration]string{0: began + ended, time.Minute: began + repeated + ended} {
		synctest.Test(t, func(t *testing.T) {
			var logged strings.Builder
			log := slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{ReplaceAttr: withoutTime}))
			outage := Outage{Log: log, Began: "waiting", Ended: "back", RepeatEvery: repeatEvery}
			for range 2 {
				require.False(t, outage.Clear())
				outage.Note(errDown)
				for range 90 {
					time.Sleep(time.Second)
					outage.Note(errDenied)
				}
				require.Same(t, errDenied, outage.Cause())
				require.True(t, outage.Clear())
				require.NoError(t, outage.Cause())
			}
			require.Equal(t, want+want, logged.String())
		})
	}
}

func withoutTime(_ []string, attr slog.Attr) slog.Attr {
	if attr.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return attr
}
