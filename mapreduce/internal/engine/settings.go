package engine

import (
	"errors"
	"strings"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/shuffle"
)

var (
	sortMB = conf.Int("mapreduce.task.io.sort.mb", 0,
		"A cap on a map's sort buffer, in MiB. With 0 the buffer is 40% of the container.")
	fetchMemory = conf.Size("bobbin.shuffle.memory", 0,
		"A cap on the map output that a reducer keeps in memory. With 0 it is 25% of the container.")
	parallelFetches = conf.Int("mapreduce.reduce.shuffle.parallelcopies", 5,
		"How many nodes a reducer fetches from at once.")
	connectTimeout = conf.Duration("mapreduce.reduce.shuffle.connect.timeout", 5*time.Second, time.Millisecond,
		"How long a reducer waits to connect to a shuffle service.")
	silenceTimeout = conf.Duration("mapreduce.reduce.shuffle.read.timeout", time.Minute, time.Millisecond,
		"How long a shuffle service may send nothing before its maps are run again.")
	outageTimeout = conf.Duration("mapreduce.reduce.shuffle.fetch.retry.timeout-ms", 8*time.Second, time.Millisecond,
		"How long a shuffle service that fails is tried again, as while its NodeManager restarts, before its maps are run again.")
	readLocal = conf.Bool("bobbin.shuffle.read-local", true,
		"Whether a reducer reads map output on its own node from the file, and not through the shuffle service.")
	compress = conf.Bool("mapreduce.map.output.compress", true,
		"Whether map output is compressed. Unless this or the codec is set, output that crosses no network and fits in memory is not.")
	codecName = conf.String("mapreduce.map.output.compress.codec", "lz4",
		"How map output is compressed: lz4, or zstd for a slow network. Hadoop's LZ4, Snappy and LZO classes mean lz4, and its others zstd.")
)

// Check refuses settings that no attempt could work with.
func Check(c *conf.Config) error {
	_, err := mapOutputCodec(c)
	return err
}

func mapOutputCodec(c *conf.Config) (shuffle.Codec, error) {
	if !compress.Get(c) {
		return shuffle.None, nil
	}
	switch strings.TrimPrefix(strings.ToLower(codecName.Get(c)), "org.apache.hadoop.io.compress.") {
	case "snappy", "lz4", "snappycodec", "lz4codec", "com.hadoop.compression.lzo.lzocodec":
		return shuffle.LZ4, nil
	case "zstd", "zstandardcodec", "defaultcodec", "deflatecodec", "gzipcodec", "bzip2codec":
		return shuffle.Zstd, nil
	}
	return 0, c.Invalid(codecName.Name, errors.New("the codecs are lz4 and zstd"))
}
