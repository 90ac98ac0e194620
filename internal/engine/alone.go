package engine

import (
	"context"
	"slices"
	"time"

	"pgweir/internal/retry"
	"pgweir/internal/source"
)

// aloneReader reads all partitions without joining a group, so Kafka keeps no trace of it.
type aloneReader struct{ source.Reader }

// Share calls own with every partition, and again when there are others.
func (r aloneReader) Share(ctx context.Context, _ source.Member, own func(context.Context, []source.Partition) error) error {
	for {
		held, err := r.partitions(ctx)
		if err != nil {
			return err
		}
		owning, revoke := context.WithCancel(ctx)
		go func() {
			defer revoke()
			r.awaitOthers(owning, held)
		}()
		err = own(owning, held)
		revoke()
		if err != nil {
			return err
		}
	}
}

// awaitOthers returns once the partitions are not those held, or ctx has ended.
func (r aloneReader) awaitOthers(ctx context.Context, held []source.Partition) {
	const lookEvery = 3 * time.Second
	for retry.Sleep(ctx, lookEvery) == nil {
		if now, err := r.partitions(ctx); err != nil || !slices.Equal(now, held) {
			return
		}
	}
}

func (r aloneReader) partitions(ctx context.Context) (partitions []source.Partition, err error) {
	extents, err := r.Extents(ctx)
	for _, extent := range extents {
		partitions = append(partitions, extent.Partition)
	}
	return partitions, err
}
