//go:build unix

package chaos

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"pgweir/e2e/harness"
	"pgweir/internal/testenv"
)

// job is a workload and the processes that run it.
type job struct {
	*harness.DB
	workload
	t    *testing.T
	name string

	mutex     sync.Mutex
	instances []*instance
	trap      sync.Mutex // held by the fault that is catching a commit
}

// instance is a place for one process, with links of its own to both servers.
type instance struct {
	*harness.Process
	file            *harness.Job
	postgres, kafka *testenv.Proxy
	taken           bool // by a fault; guarded by job.mutex
}

const instancesPerJob = 3

func startJob(t *testing.T, name string, on *cluster, db *harness.DB, w workload) *job {
	j := &job{DB: db, workload: w, t: t, name: name}
	file := harness.NewJobOn(db, on.brokers, w.sql, w.variables...)
	for range instancesPerJob {
		postgres, url := testenv.PostgresProxy(t, db.URL)
		kafka := harness.KafkaProxy(t, on.brokers[0])
		i := &instance{file: file.With("PGWEIR_POSTGRES="+url, "PGWEIR_KAFKA="+kafka.Addr()), postgres: postgres, kafka: kafka}
		i.Process = i.file.Start()
		j.instances = append(j.instances, i)
	}
	return j
}

// endure plays cards until none is left. The job must commit again after each, so
// that the next meets a job at work.
func (j *job) endure(deck *deck, random *rand.Rand) {
	for !j.t.Failed() {
		j.awaitCommit()
		card := deck.draw(j.spared)
		if card == nil {
			return
		}
		deck.settle(card, card.strike(j, random))
	}
}

func (j *job) awaitCommit() {
	var before []string
	harness.Eventually(j.t, j.name+" to commit", func() bool {
		now, _ := j.Try(`SELECT records FROM pgweir.jobs`)
		if before == nil {
			before = now
		}
		return j.t.Failed() || now != nil && !slices.Equal(now, before)
	})
}

// with gives a fault the sole use of one of the instances that suit it, and returns
// whether it fired.
func (j *job) with(random *rand.Rand, suits func(*instance) bool, strike func(*instance) bool) bool {
	for _, at := range random.Perm(len(j.instances)) {
		i := j.instances[at]
		if !j.take(i, true) {
			continue
		}
		j.expectAlive(i)
		suited := suits(i)
		fired := suited && strike(i)
		if j.take(i, false); suited {
			return fired
		}
	}
	return false
}

// take marks an instance as taken or free, and reports whether that changed it.
func (j *job) take(i *instance, taken bool) bool {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	changed := i.taken != taken
	i.taken = taken
	return changed
}

func (j *job) expectAlive(i *instance) {
	if !i.Running() {
		require.Failf(j.t, "a process has exited by itself", "%s:\n%s", j.name, i.Log())
	}
}

// owns reports whether a process is the owner of a partition. It is false for both
// values of want while Postgres is down.
func (j *job) owns(i *instance, want bool) bool {
	return j.holds(fmt.Sprintf(`SELECT bool_or(owner LIKE '%%/%d/%%') = %t FROM pgweir.offsets`, i.PID(), want))
}

func (j *job) isOwner(i *instance) bool { return j.owns(i, true) }

func (j *job) holds(condition string) bool {
	rows, _ := j.Try(condition)
	return slices.Equal(rows, []string{"t"})
}

var instanceNumber = regexp.MustCompile(`instance=(\d+)`)

// sessions is a condition on pg_stat_activity for a process' own connection.
func (i *instance) sessions() string {
	if number := instanceNumber.FindStringSubmatch(i.Log()); number != nil {
		return fmt.Sprintf(`datname = current_database() AND application_name LIKE 'pgweir %% %s'`, number[1])
	}
	return "false"
}

func (j *job) stop() {
	for _, i := range j.instances {
		j.expectAlive(i)
		i.AwaitLog("running")
		i.Stop()
	}
}

// within reports whether a condition comes to hold in time. Nothing fails if it
// doesn't: the fault has missed, and is played again later.
func within(limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(limit / 100) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
