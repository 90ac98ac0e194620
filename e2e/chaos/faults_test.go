//go:build unix

package chaos

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"pgweir/internal/testenv"
)

// fault is one kind of trouble. It returns true only on evidence that it met the job.
type fault struct {
	name        string
	full, short int // how often it fires in TestChaos, and in TestShortChaos
	strike      func(*job, *rand.Rand) (fired bool)
}

const (
	soon = 3 * time.Second
	// Long enough for the group's timeout, and for a commit's deadline.
	eventually = 25 * time.Second
)

var instanceFaults = []*fault{
	{"kill -9", 70, 2, onOwner(kill)},
	{"kill -9 before COMMIT is sent", 35, 1, inCommit(false, killCaught)},
	{"kill -9 after COMMIT is sent", 35, 1, inCommit(true, killCaught)},
	{"SIGSTOP until taken over", 25, 3, onOwner(pause)},
	{"SIGSTOP in a commit until taken over", 15, 0, inCommit(false, pauseCaught)},
	{"COMMIT's reply lost", 80, 3, onOwner(loseReply)},
	{"backend terminated in a commit", 30, 1, inCommit(false, terminateCaught)},
	{"Postgres link cut", 35, 1, onOwner(func(_ *job, i *instance, _ *rand.Rand) bool { return cut(i.postgres) })},
	{"Kafka link cut", 30, 1, onOwner(func(_ *job, i *instance, _ *rand.Rand) bool { return cut(i.kafka) })},
	{"Postgres link black-holed briefly", 25, 1, onOwner(func(_ *job, i *instance, r *rand.Rand) bool { return blackHole(moment(r), i.postgres) })},
	{"Kafka link black-holed briefly", 25, 1, onOwner(func(_ *job, i *instance, r *rand.Rand) bool { return blackHole(moment(r), i.kafka) })},
	{"Postgres link black-holed past the deadline", 10, 0, onOwner(starve)},
	{"Kafka link black-holed until taken over", 12, 0, onOwner(func(j *job, i *instance, _ *rand.Rand) bool { return blackHole(j.takeover(i), i.kafka) })},
	{"both links black-holed until taken over", 12, 0, onOwner(func(j *job, i *instance, _ *rand.Rand) bool {
		return blackHole(j.takeover(i), i.postgres, i.kafka)
	})},
	{"instance leaves and another joins", 55, 2, onOwner(leaveAndJoin)},
}

// onOwner aims a fault at a process that has partitions, at any point of its work.
func onOwner(strike func(*job, *instance, *rand.Rand) bool) func(*job, *rand.Rand) bool {
	return func(j *job, random *rand.Rand) bool {
		time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
		return j.with(random, j.isOwner, func(i *instance) bool { return strike(j, i, random) })
	}
}

// inCommit aims a fault at a process whose commit waits for a table that the test has
// locked. The offsets are written last, and COMMIT is sent along with them. The fault
// calls release to let the commit go on.
func inCommit(sent bool, strike func(j *job, i *instance, release func()) bool) func(*job, *rand.Rand) bool {
	return func(j *job, random *rand.Rand) bool {
		table := j.writes
		if sent {
			table = "pgweir.offsets"
		}
		j.trap.Lock()
		ctx, cancel := context.WithTimeout(j.t.Context(), soon)
		defer cancel()
		trap, err := pgx.Connect(ctx, j.URL)
		release := sync.OnceFunc(func() {
			if trap != nil {
				_ = trap.Close(context.Background())
			}
			j.trap.Unlock()
		})
		defer release()
		if err == nil {
			_, err = trap.Exec(ctx, "BEGIN; LOCK "+table+" IN SHARE MODE")
		}
		const blocked = `SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'relation' AND `
		if err != nil || !within(soon, func() bool {
			return j.holds(blocked + `datname = current_database() AND application_name LIKE 'pgweir %'`)
		}) {
			return false
		}
		caught := func(i *instance) bool { return j.holds(blocked + i.sessions()) }
		return j.with(random, caught, func(i *instance) bool { return strike(j, i, release) })
	}
}

func kill(_ *job, i *instance, _ *rand.Rand) bool {
	i.Kill()
	killed := i.Wait() == -1
	i.Process = i.file.Start()
	return killed
}

func killCaught(j *job, i *instance, _ func()) bool { return kill(j, i, nil) }

func pause(j *job, i *instance, _ *rand.Rand) bool { return pauseCaught(j, i, func() {}) }

func pauseCaught(j *job, i *instance, release func()) bool {
	i.Signal(syscall.SIGSTOP)
	defer i.Signal(syscall.SIGCONT)
	release()
	return j.takeover(i)()
}

func terminateCaught(j *job, i *instance, _ func()) bool {
	return j.holds(`SELECT bool_or(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE ` + i.sessions())
}

// takeover waits until others own all that a process did.
func (j *job) takeover(i *instance) func() bool {
	return func() bool { return within(eventually, func() bool { return j.owns(i, false) }) }
}

func loseReply(_ *job, i *instance, _ *rand.Rand) bool {
	before := i.postgres.Faults().LostCommits
	i.postgres.DropNextCommitReply()
	return within(soon, func() bool { return i.postgres.Faults().LostCommits > before })
}

func cut(link *testenv.Proxy) bool {
	before := link.Faults().Cuts
	link.Cut()
	return link.Faults().Cuts > before
}

// blackHole silences links for as long as wait takes. Each must have held traffic back.
func blackHole(wait func() bool, links ...*testenv.Proxy) bool {
	before := make([]int, len(links))
	for at, link := range links {
		before[at] = link.Faults().BlackHoles
		link.BlackHole()
	}
	fired := wait()
	for at, link := range links {
		fired = fired && link.Faults().BlackHoles > before[at]
		link.Resume()
	}
	return fired
}

func moment(random *rand.Rand) func() bool {
	return func() bool {
		time.Sleep(time.Duration(300+random.IntN(1200)) * time.Millisecond)
		return true
	}
}

// starve keeps Postgres silent until the process has given up on its connection. What
// it had sent, perhaps a COMMIT, arrives afterwards.
func starve(_ *job, i *instance, _ *rand.Rand) bool {
	logged := len(i.Log())
	return blackHole(func() bool {
		return within(eventually, func() bool { return strings.Contains(i.Log()[logged:], "can't commit") })
	}, i.postgres)
}

// leaveAndJoin has the others take over from a process, and then give up a share again.
func leaveAndJoin(j *job, i *instance, _ *rand.Rand) bool {
	i.Stop()
	left := j.takeover(i)()
	i.Process = i.file.Start()
	return left && within(eventually, func() bool { return strings.Contains(i.Log(), "running") })
}
