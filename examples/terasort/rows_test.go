package terasort

import (
	"hash/crc32"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRowsAreTheSortBenchmarks(t *testing.T) {
	first := slices.Collect(makeRows(rowRange{0, 1}))[0]
	assert.Equal(t, "JimGrayRIP", string(first[:keySize]))

	// In ranges, so that skipping ahead is checked too.
	var checksum uint64
	for _, r := range []rowRange{{0, 1}, {1, 333_333}, {333_333, 1_000_000}} {
		for row := range makeRows(r) {
			checksum += uint64(crc32.ChecksumIEEE(row))
		}
	}
	assert.Equal(t, uint64(0x7a27e2d0d55de), checksum)
}
