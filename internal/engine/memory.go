package engine

import (
	"os"
	"runtime/debug"
)

// heapLimit leaves room in 128 MB for the program itself.
const heapLimit = 84 << 20

// LimitMemory has the garbage collector keep the process within 128 MB, unless
// GOMEMLIMIT says otherwise. Batches are bounded well below that.
func LimitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(heapLimit)
	}
}
