package groupby

import "pgweir/internal/operator"

// Narrows implements operator.Narrower. Each aggregate has columns and tables of its own.
func (Spec) Narrows(*operator.Shape) bool { return true }
