package engine

import (
	"os"
	"runtime/debug"

	"pgweir/internal/sql/plan"
)

// These leave room in 128 MB for the program itself. A job that only copies rows has
// small batches, and would fill the larger heap with nothing but garbage.
const (
	heapLimit        = 84 << 20
	copyingHeapLimit = 68 << 20
)

// LimitMemory has the garbage collector keep the process within 128 MB, unless
// GOMEMLIMIT says otherwise. Batches are bounded well below that.
func LimitMemory(job *plan.Job) {
	switch {
	case os.Getenv("GOMEMLIMIT") != "":
	case len(job.Stages) == 0:
		debug.SetMemoryLimit(copyingHeapLimit)
	default:
		debug.SetMemoryLimit(heapLimit)
	}
}
