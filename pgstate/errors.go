package pgstate

import (
	"errors"
)

var (
	// ErrNotOwner means that another instance has taken a partition.
	ErrNotOwner = errors.New("another instance has taken over")
	// ErrStale means that the batch was made from a state that has since moved on.
	ErrStale = errors.New("the job's state has moved on")
)
