package session

import "pgweir/internal/operator"

// Narrows implements operator.Narrower. Where rows can be taken back, each is stored under a
// hash of all its values, and would not be found by fewer.
func (Spec) Narrows(shape *operator.Shape) bool { return !shape.Retracts }
