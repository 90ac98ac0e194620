// Package budget divides the process' memory, in bytes, among all that holds data.
// Whatever can grow takes its limit from here, so that the parts add up to the whole.
package budget

const megabyte = 1 << 20

const (
	// Process is the most that pgweir takes, with its code and the Go runtime.
	Process = 128 * megabyte
	// Heap is the garbage collector's limit. The shares below leave it room to work.
	Heap = 84 * megabyte

	// Batches is for the batch that fills and the one that commits, together.
	Batches = 48 * megabyte
	// Buffer is for the changes that wait between two operators in a commit.
	Buffer = 4 * megabyte
	// Working is for the state that one operator has read to compute from.
	Working = 8 * megabyte
	// Chunk is for the rows of one statement, or of one hand-over between operators.
	Chunk = 2 * megabyte
)

// ValueBytes is the size of a value.Value, without its text.
const ValueBytes = 24

// ChunkRows is the most rows in a chunk. It bounds the time that a statement takes.
const ChunkRows = 10_000

// ChunkIsFull reports whether so many rows and bytes make a chunk.
func ChunkIsFull(rows, bytes int) bool { return rows >= ChunkRows || bytes >= Chunk }
