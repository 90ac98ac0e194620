package engine

import (
	"os"
	"runtime/debug"

	"pgweir/internal/budget"
	"pgweir/internal/sql/plan"
)

// LimitMemory has the garbage collector keep the process within 128 MB, unless
// GOMEMLIMIT says otherwise. Batches are bounded well below that.
func LimitMemory(job *plan.Job) {
	switch {
	case os.Getenv("GOMEMLIMIT") != "":
	case len(job.Stages) == 0:
		debug.SetMemoryLimit(budget.CopyingHeap)
	default:
		debug.SetMemoryLimit(budget.Heap)
	}
}
