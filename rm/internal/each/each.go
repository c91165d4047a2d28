// Package each converts slices.
package each

// Map converts every item.
func Map[In, Out any](items []In, convert func(In) Out) []Out {
	converted := make([]Out, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Parse converts every item, and stops at the first that is refused.
func Parse[In, Out any](items []In, parse func(In) (Out, error)) ([]Out, error) {
	parsed := make([]Out, len(items))
	for i, item := range items {
		var err error
		if parsed[i], err = parse(item); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}
