// Package budget divides the process' memory, in bytes, among all that holds data.
// Whatever can grow takes its limit from here, so that the parts add up to the whole.
package budget

// Megabyte is the unit of the shares.
const Megabyte = 1 << 20

const (
	// Process is the most that pgweir takes, with its code and the Go runtime.
	Process = 128 * Megabyte
	// program is the part of the executable that a running job has resident.
	program = 40 * Megabyte
	// overshoot is how far a burst of allocation may pass the garbage collector's limit, which is soft.
	overshoot = 8 * Megabyte
	// Heap is the garbage collector's limit. The shares below leave it room to work.
	Heap = Process - program - overshoot
	// CopyingHeap is that limit for a job that only copies rows. Its batches are small,
	// and it would fill the larger heap with nothing but garbage.
	CopyingHeap = 68 * Megabyte

	// Batches is for the batch that fills and the one that commits, together.
	Batches = 48 * Megabyte
	// Buffer is for the changes that wait between two operators in a commit.
	Buffer = 4 * Megabyte
	// Working is for the state that one operator has read to compute from.
	Working = 8 * Megabyte
	// Chunk is for the rows of one statement, or of one hand-over between operators.
	Chunk = 2 * Megabyte
	// Record is the most that the rows which steps make of one record may take.
	Record = 16 * Megabyte
	// Lookups is for the caches of all lookup tables.
	Lookups = 16 * Megabyte
)

// ValueBytes is the size of a value.Value, without its text.
const ValueBytes = 24

// ChunkRows is the most rows in a chunk. It bounds the time that a statement takes.
const ChunkRows = 10_000

// ChunkIsFull reports whether so many rows and bytes make a chunk.
func ChunkIsFull(rows, bytes int) bool { return rows >= ChunkRows || bytes >= Chunk }
