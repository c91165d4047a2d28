package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"

	"github.com/pierrec/lz4/v4"

	"github.com/bobbin/bobbin/examples/terasort"
	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/hadoop"
)

// withFloor is a row whose profile is followed by the machine's floor for TeraSort.
func withFloor(m measurement) measurement {
	return func(ctx context.Context, l *lab) ([]result, error) {
		results, err := m(ctx, l)
		if err == nil && l.profile {
			err = l.printFloor(ctx)
		}
		return results, err
	}
}

// printFloor times each step that TeraSort cannot do without, as a bare loop over memory that is already mapped.
// It leaves out partitioning, merging, parsing and all coordination.
func (l *lab) printFloor(ctx context.Context) error {
	input, err := l.teraInput(ctx, gigabyte)
	if err != nil {
		return err
	}
	files, err := l.dataFiles(ctx, input)
	if err != nil {
		return err
	}
	rows, err := l.fs.ReadFile(ctx, files[0].Path)
	if err != nil {
		return err
	}
	f := floor{rows: rows, sorted: slices.Clone(rows), packed: slices.Clone(rows)}
	output := l.path(onHDFS, "floor")
	steps := []*entry{
		{name: "reading HDFS, with the DataNode's side", run: func(ctx context.Context) error { return l.readAll(ctx, files[0].Path) }},
		{name: "a radix sort of key prefixes, and one copy of each row", run: f.sort},
		{name: "compressing", run: f.compress},
		{name: "a file of that, sent over loopback", run: f.shuffle},
		{name: "decompressing", run: f.decompress},
		{
			name:    "writing HDFS, with the DataNode's side",
			prepare: func(ctx context.Context) error { return errors.Join(l.settle(ctx), warmMemory(2*int64(len(rows)))) },
			run: func(ctx context.Context) error {
				return l.fs.WriteFile(ctx, output, f.sorted, hdfsclient.CreateOptions{})
			},
			finish: func(ctx context.Context) error { return l.fs.RemoveAll(ctx, output) },
		},
	}
	unprofiled := *l
	unprofiled.profile, unprofiled.repeats = false, 3
	if err := unprofiled.takeTurns(ctx, steps...); err != nil {
		return err
	}
	fmt.Print("\n| the floor | CPU seconds per GB |\n|---|---|\n")
	var sum float64
	for _, step := range steps {
		cost := math.Inf(1)
		for run := range step.CPU { // the best run, in the benchmark's own processes
			cost = min(cost, (step.CPU[run]-step.Foreign[run])*gigabyte/float64(len(rows)))
		}
		sum += cost
		fmt.Printf("| %s | %.2f |\n", step.name, cost)
	}
	fmt.Printf("| all | %.2f |\n", sum)
	return nil
}

// A floor is the data as it passes from step to step.
type floor struct {
	rows, sorted, packed []byte
	blocks               [][]byte // in packed
}

const (
	floorSplit = 1 << 20  // rows: about what one map sorts
	floorBlock = 64 << 10 // bytes, as in the shuffle
)

// sort orders each split by the first four bytes of its keys.
func (f *floor) sort(context.Context) error {
	const size = terasort.RowSize
	keys, spare, sorted := make([]uint64, floorSplit), make([]uint64, floorSplit), f.sorted[:0]
	for split := range slices.Chunk(f.rows, floorSplit*size) {
		keys, spare = keys[:len(split)/size], spare[:len(split)/size]
		for i := range keys {
			keys[i] = uint64(binary.BigEndian.Uint32(split[i*size:]))<<32 | uint64(i*size)
		}
		for shift := 32; shift < 64; shift += 8 {
			var next [257]int
			for _, key := range keys {
				next[1+int(byte(key>>shift))]++
			}
			for digit := range 256 {
				next[digit+1] += next[digit]
			}
			for _, key := range keys {
				spare[next[byte(key>>shift)]] = key
				next[byte(key>>shift)]++
			}
			keys, spare = spare, keys
		}
		for _, key := range keys {
			sorted = append(sorted, split[uint32(key):][:size]...)
		}
	}
	return nil
}

func (f *floor) compress(context.Context) error {
	var encoder lz4.Compressor
	f.blocks, f.packed = nil, f.packed[:0]
	for raw := range slices.Chunk(f.sorted, floorBlock) {
		room := f.packed[len(f.packed):cap(f.packed)]
		size, err := encoder.CompressBlock(raw, room)
		if err != nil {
			return err
		}
		f.blocks, f.packed = append(f.blocks, room[:size]), f.packed[:len(f.packed)+size]
	}
	return nil
}

func (f *floor) decompress(context.Context) error {
	raw := make([]byte, floorBlock)
	for _, block := range f.blocks {
		if _, err := lz4.UncompressBlock(block, raw); err != nil {
			return err
		}
	}
	return nil
}

func (f *floor) shuffle(context.Context) error {
	name := filepath.Join(os.TempDir(), "floor")
	if err := os.WriteFile(name, f.packed, 0o600); err != nil {
		return err
	}
	defer os.Remove(name)
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	listener, err := net.Listen("tcp", hadoop.Localhost+":0")
	if err != nil {
		return err
	}
	defer listener.Close()
	reducer, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	defer reducer.Close()
	service, err := listener.Accept()
	if err != nil {
		return err
	}
	sent := make(chan error, 1)
	go func() {
		_, err := io.Copy(service, file)
		sent <- errors.Join(err, service.Close())
	}()
	if _, err := io.ReadFull(reducer, f.packed); err != nil {
		return err
	}
	return <-sent
}
