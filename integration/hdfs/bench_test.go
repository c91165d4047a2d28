package hdfs_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/hadoop"
)

var fullSpeed = hadoop.SharedHDFS(hadoop.HDFSOptions{FullSpeed: true})

var benchSizes = map[string]int{"100B": 100, "64MiB": 64 << 20}

func atFullSpeed(b *testing.B) place { return onHDFS(b, fullSpeed.Get(b)) }

func BenchmarkRead(b *testing.B)           { benchmarkRead(b, atFullSpeed) }
func BenchmarkWriteAndRemove(b *testing.B) { benchmarkWriteAndRemove(b, atFullSpeed) }

func benchmarkRead(b *testing.B, on func(*testing.B) place) {
	for name, size := range benchSizes {
		b.Run(name, func(b *testing.B) {
			p := on(b)
			file := p.write("f", noise(size))
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				r, err := p.Open(b.Context(), file)
				require.NoError(b, err)
				require.NoError(b, errorOf(r.WriteTo(io.Discard)))
				require.NoError(b, r.Close())
			}
		})
	}
}

func benchmarkWriteAndRemove(b *testing.B, on func(*testing.B) place) {
	for name, size := range benchSizes {
		b.Run(name, func(b *testing.B) {
			p, data := on(b), noise(size)
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, p.WriteFile(b.Context(), p.dir.Join("f"), data, hdfsclient.CreateOptions{}))
				require.NoError(b, p.Remove(b.Context(), p.dir.Join("f")))
			}
		})
	}
}

var fullSpeedKerberized = hadoop.SharedHDFS(hadoop.HDFSOptions{
	FullSpeed: true, Security: &hadoop.Security{RPC: everyLevel, Transfer: everyLevel, AES: true},
})

// BenchmarkProtected is to be read beside the others.
func BenchmarkProtected(b *testing.B) {
	for level := range strings.SplitSeq(everyLevel, ",") {
		on := func(b *testing.B) place { return onHDFS(b, fullSpeedKerberized.Get(b), protectedBy(level)) }
		b.Run(level+"/read", func(b *testing.B) { benchmarkRead(b, on) })
		b.Run(level+"/write", func(b *testing.B) { benchmarkWriteAndRemove(b, on) })
	}
}
