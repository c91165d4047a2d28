package columns

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestPlainTimesAreReadAsTimeParseReadsThem(t *testing.T) {
	for _, whole := range []string{"2024-02-29", "2023-12-31 23:59:59"} {
		layout := time.DateTime[:len(whole)]
		for i := range whole {
			for _, c := range "01234569 -:.,T+Z" {
				text := whole[:i] + string(c) + whole[i+1:]
				want, err := time.Parse(layout, text)
				if got, ok := parsePlainTime(text); ok || text == whole {
					require.NoError(t, err, text)
					require.Equal(t, want, got, text)
				}
			}
		}
	}
}
