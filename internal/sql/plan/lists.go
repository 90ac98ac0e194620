package plan

// each returns the result of f for each item.
func each[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// tryEach is each for a function that can fail.
func tryEach[T, U any](items []T, f func(T) (U, error)) ([]U, error) {
	results := make([]U, len(items))
	for i, item := range items {
		var err error
		results[i], err = f(item)
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// itemsAt returns the items at some positions.
func itemsAt[T any](items []T, positions []int) []T {
	return each(positions, func(i int) T { return items[i] })
}
