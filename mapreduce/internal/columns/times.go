package columns

import (
	"errors"
	"strings"
	"time"
)

func timeCell(layout string) cell {
	if layout == "" {
		return trimmed(parseISOTime, func(dst []byte, t time.Time) []byte { return t.AppendFormat(dst, time.RFC3339Nano) })
	}
	plain, namesZone := layout == time.DateOnly || layout == time.DateTime, strings.Contains(layout, "MST")
	return trimmed(func(text string) (time.Time, error) {
		if plain && len(text) == len(layout) {
			if t, ok := parsePlainTime(text); ok {
				return t, nil
			}
		}
		if namesZone {
			text = strings.Clone(text) // the time keeps the name
		}
		return time.Parse(layout, text)
	}, func(dst []byte, t time.Time) []byte { return t.AppendFormat(dst, layout) })
}

// isoLayouts are the spellings of a time that have one meaning. With no zone it is in UTC.
var isoLayouts = []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04", time.DateOnly}

func parseISOTime(text string) (time.Time, error) {
	if t, ok := parsePlainTime(text); ok {
		return t, nil
	}
	layouts := isoLayouts
	if len(text) > len(time.DateOnly) && text[len(time.DateOnly)] == ' ' {
		layouts = layouts[1:] // a failure allocates
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New(`want a time such as 2024-05-01 or 2024-05-01T12:00:00Z, or give the field a tag such as layout:"02/01/2006"`)
}

// parsePlainTime reads time.DateOnly and time.DateTime. It completes them to RFC 3339, which package time reads several times as fast.
func parsePlainTime(text string) (t time.Time, ok bool) {
	const date = len(time.DateOnly)
	if len(text) != date && (len(text) != len(time.DateTime) || text[date] != ' ') {
		return t, false
	}
	whole := []byte("0000-00-00T00:00:00Z")
	copy(whole, text)
	whole[date] = 'T'
	err := t.UnmarshalText(whole)
	return t, err == nil
}
