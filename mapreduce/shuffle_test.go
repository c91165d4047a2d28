package mapreduce_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/counters"
	mr "github.com/bobbin/bobbin/mapreduce"
)

func TestMapOutputIsCompressedUnlessItStaysInOneNodesMemory(t *testing.T) {
	for setting, compressed := range map[string]bool{
		"bobbin.cluster.nodes=1":                   false,
		"bobbin.cluster.nodes=2":                   true,
		"bobbin.shuffle.read-local=false":          true,
		"mapreduce.map.output.compress=true":       true,
		"mapreduce.map.output.compress.codec=zstd": true,
		"mapreduce.task.io.sort.mb=1":              true, // it spills
	} {
		t.Run(setting, func(t *testing.T) {
			l := newLab(t)
			key, value, _ := strings.Cut(setting, "=")
			session := l.connect(mr.Options{Conf: map[string]string{key: value}})
			result, err := session.Run(t.Context(), obeyJob, l.args(strings.Repeat("setting "+strings.Repeat("x", 100)+"\n", 20_000)))
			require.NoError(t, err)
			assert.Equal(t, compressed, counters.Values(result.Counters).Get(counters.MapMaterializedBytes) < counters.Values(result.Counters).Get(counters.MapOutputBytes)/2)
		})
	}
}
