package conf

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// String declares a key whose value is text, without surrounding white space.
func String(name, def, help string, aliases ...string) Key[string] {
	return declare(name, def, help, aliases, syntax[string]{
		name: "text", format: identity, blankOK: true,
		parse: func(s string) (string, error) { return strings.TrimSpace(s), nil },
	})
}

// Verbatim declares a key in whose text white space matters, such as a separator.
func Verbatim(name, def, help string, aliases ...string) Key[string] {
	return declare(name, def, help, aliases, syntax[string]{
		name: "text", format: identity, blankOK: true,
		parse: func(s string) (string, error) { return s, nil },
	})
}

func identity(s string) string { return s }

// Choice declares a key whose value is one of choices, in any letter case.
func Choice(name, def string, choices []string, help string, aliases ...string) Key[string] {
	oneOf := "one of " + strings.Join(choices, ", ")
	return declare(name, def, help, aliases, syntax[string]{
		name: oneOf, format: identity,
		parse: func(s string) (string, error) {
			s = strings.TrimSpace(s)
			i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, s) })
			if i < 0 {
				return "", errors.New("want " + oneOf)
			}
			return choices[i], nil
		},
	})
}

// List declares a key whose value is items between commas.
func List(name string, def []string, help string, aliases ...string) Key[[]string] {
	return declare(name, def, help, aliases, syntax[[]string]{
		name: "list", blankOK: true,
		format: func(items []string) string { return strings.Join(items, ",") },
		parse:  func(s string) ([]string, error) { return SplitList(s), nil },
	})
}

// SplitList returns the items between commas or line breaks, trimmed. It drops
// blank ones.
func SplitList(text string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Bool declares a key whose value is true or false, in any letter case.
func Bool(name string, def bool, help string, aliases ...string) Key[bool] {
	return declare(name, def, help, aliases, syntax[bool]{name: "true or false", format: strconv.FormatBool, parse: ParseBool})
}

// ParseBool reads true or false, in any letter case.
func ParseBool(s string) (bool, error) {
	s = strings.ToLower(strings.TrimSpace(s))
	if s != "true" && s != "false" {
		return false, errors.New("want true or false")
	}
	return s == "true", nil
}

// Int declares a key whose value is a decimal or 0x integer.
func Int(name string, def int, help string, aliases ...string) Key[int] {
	return declare(name, def, help, aliases, syntax[int]{
		name: "integer", format: strconv.Itoa,
		parse: func(s string) (int, error) {
			n, err := parseInteger(s)
			return int(n), err
		},
	})
}

// Int64 is [Int] for an int64.
func Int64(name string, def int64, help string, aliases ...string) Key[int64] {
	return declare(name, def, help, aliases, syntax[int64]{name: "integer", format: formatInteger, parse: parseInteger})
}

func formatInteger(n int64) string { return strconv.FormatInt(n, 10) }

// parseInteger reads a leading 0 as decimal, as Hadoop does.
func parseInteger(s string) (int64, error) {
	s = strings.ToLower(strings.TrimSpace(s))
	base := 10
	if strings.HasPrefix(strings.TrimPrefix(s, "-"), "0x") {
		base = 0
	}
	n, err := strconv.ParseInt(s, base, 64)
	if errors.Is(err, strconv.ErrRange) {
		return 0, strconv.ErrRange
	} else if err != nil {
		return 0, errors.New("want an integer")
	}
	return n, nil
}

// Float declares a key whose value is a finite number.
func Float(name string, def float64, help string, aliases ...string) Key[float64] {
	return declare(name, def, help, aliases, syntax[float64]{
		name:   "number",
		format: func(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) },
		parse:  ParseFloat,
	})
}

// ParseFloat reads a finite number. Java allows a type suffix, so Hadoop's files carry values such as 0.8f.
func ParseFloat(s string) (float64, error) {
	f, err := strconv.ParseFloat(strings.TrimRight(strings.TrimSpace(s), "fFdD"), 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, errors.New("want a number, such as 0.5")
	}
	return f, nil
}

// Size declares a key whose value is bytes, with an optional suffix: k, m, g,
// t, p or e, for powers of 1024.
func Size(name string, def int64, help string, aliases ...string) Key[int64] {
	return declare(name, def, help, aliases, syntax[int64]{name: "size", format: formatInteger, parse: parseSize})
}

func parseSize(s string) (int64, error) {
	s = strings.ToLower(strings.TrimSpace(s))
	power := 1 + strings.IndexByte("kmgtpe", s[len(s)-1])
	if power > 0 {
		s = s[:len(s)-1]
	}
	n, err := strconv.ParseInt(s, 10, 64)
	if err != nil {
		return 0, errors.New("want a size, such as 4096, 64k, 128m or 1g")
	}
	return scale(n, int64(1)<<(10*power))
}

func scale[T ~int64](n int64, unit T) (T, error) {
	if T(n) > math.MaxInt64/unit || T(n) < math.MinInt64/unit {
		return 0, strconv.ErrRange
	}
	return T(n) * unit, nil
}

// Duration declares a key whose value is a number of units, or a number with a
// suffix: ns, us, ms, s, m, h or d.
func Duration(name string, def, unit time.Duration, help string, aliases ...string) Key[time.Duration] {
	return declare(name, def, help, aliases, syntax[time.Duration]{
		name: "duration, in units of " + unit.String(),
		format: func(d time.Duration) string {
			if d%unit == 0 {
				return formatInteger(int64(d / unit))
			}
			return d.String()
		},
		parse: func(s string) (time.Duration, error) { return parseDuration(s, unit) },
	})
}

func parseDuration(s string, unit time.Duration) (time.Duration, error) {
	s = strings.ToLower(strings.TrimSpace(s))
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		// Hadoop's files say "never" with Long.MAX_VALUE.
		if n > math.MaxInt64/int64(unit) {
			return math.MaxInt64, nil
		}
		return scale(n, unit)
	}
	if days, err := strconv.ParseInt(strings.TrimSuffix(s, "d"), 10, 64); err == nil {
		return scale(days, 24*time.Hour)
	}
	d, err := time.ParseDuration(s)
	if err != nil {
		return 0, fmt.Errorf("want a duration, such as 500ms, 30s or 7d; a bare number counts units of %v", unit)
	}
	return d, nil
}

// Parsed declares a key whose type has a syntax of its own, which kind describes. Blank text means the zero value.
func Parsed[T fmt.Stringer](name, kind string, parse func(string) (T, error), help string) Key[T] {
	var zero T
	return declare(name, zero, help, nil, syntax[T]{name: kind, parse: parse, format: T.String})
}
