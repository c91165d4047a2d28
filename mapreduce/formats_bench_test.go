package mapreduce

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/cputime"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mapreduce/internal/split"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

type sale struct {
	ID, Customer, Quantity int64
	Price                  float64
	Product, Note          string
}

func sales(count int) []sale {
	random, rows := rand.New(rand.NewPCG(1, 2)), make([]sale, count)
	for i := range rows {
		note := []string{"", "deliver to the back door", "gift", "fragile, keep upright"}[random.IntN(4)]
		rows[i] = sale{int64(i), random.Int64N(1e6), random.Int64N(10), float64(random.IntN(1e5)) / 100, fmt.Sprint("product-", random.IntN(1e4)), note}
	}
	return rows
}

func inTask(tb testing.TB, output string, work func(*Task) error) {
	c := conf.New()
	keys.OutputDir.Set(c, output)
	env := program.Env{Conf: c, FS: hdfsclient.New(c, hdfsclient.Options{})}
	attempt := &task.Attempt{ID: ids.TaskAttempt{Task: ids.Task{Type: ids.Map}}}
	require.NoError(tb, runTask(tb.Context(), env, attempt, program.Dirs{Output: hdfsclient.LocalPath(output), Local: []string{}}, work))
}

func writeSales(tb testing.TB, dir string, format OutputFormat[None, sale], rows []sale) {
	require.NoError(tb, os.RemoveAll(dir))
	inTask(tb, dir, func(t *Task) error {
		write, err := format(t.newOutputFile("part"))
		for i := 0; i < len(rows) && err == nil; i++ {
			err = write(None{}, rows[i])
		}
		return err
	})
}

// reading returns a function that reads a directory and counts its records.
func reading[R any](format FileFormat[R]) func(testing.TB, string) int {
	return func(tb testing.TB, dir string) (records int) {
		inTask(tb, dir, func(t *Task) error {
			splits, err := format.plan(t, []string{dir}, split.Goal{Workers: 1})
			for i := 0; i < len(splits) && err == nil; i++ {
				err = format.read(t, splits[i].Data, func(R) error {
					records++
					return nil
				})
			}
			return err
		})
		return records
	}
}

var measuredFormats = []struct {
	name  string
	write OutputFormat[None, sale]
	read  func(testing.TB, string) int
}{
	{"text", TextOutput[None, sale], reading(Lines)},
	{"delimited", TextOutput[None, sale], reading(Delimited("\n"))},
	{"keyvalue", TextOutput[None, sale], reading(KeyValueLines)},
	{"fixed", func(file *OutputFile) (func(None, sale) error, error) {
		write, err := RawOutput(file)
		row := make([]byte, 100)
		return func(None, sale) error { return write(row, nil) }, err
	}, reading(FixedLength(100))},
	{"csv", CSVOutput[None, sale], reading(CSV[sale]())},
	{"json", JSONLinesOutput[None, sale], reading(JSONLines[sale]())},
	{"sequence", SequenceFileOutput[None, sale], reading(SequenceFile[None, sale]())},
	{"sequence-records", func(file *OutputFile) (func(None, sale) error, error) {
		file.task.env.Conf.Set("mapreduce.output.fileoutputformat.compress", "true", "the test")
		return SequenceFileOutput[None, sale](file)
	}, reading(SequenceFile[None, sale]())},
	{"sequence-lz4", Compressed(SequenceFileOutput[None, sale], LZ4), reading(SequenceFile[None, sale]())},
}

// Strings share chunks of 1 KiB, so JSON, which keeps whole lines, needs one for about ten records.
func TestFormatsDoNotAllocateForEachRecord(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, pools drop what they are given")
	}
	rows, dir := sales(20_000), t.TempDir()
	for _, format := range measuredFormats {
		writing := testing.AllocsPerRun(1, func() { writeSales(t, dir, format.write, rows) })
		reading := testing.AllocsPerRun(1, func() { require.Equal(t, len(rows), format.read(t, dir)) })
		t.Logf("%s: %v allocations to write, and %v to read", format.name, writing, reading)
		assert.Less(t, max(writing, reading), float64(len(rows)/5), format.name)
	}
}

// sizes are the numbers of records that benchmarks handle in one operation.
var sizes = []struct {
	name    string
	records int
}{{"small", 100}, {"large", 100_000}}

func BenchmarkFormats(b *testing.B) {
	for _, size := range sizes {
		rows, dir := sales(size.records), b.TempDir()
		for _, format := range measuredFormats {
			writeSales(b, dir, format.write, rows)
			bytes := sizeOfFiles(b, dir)
			b.Run(format.name+"/write/"+size.name, func(b *testing.B) { cputime.Loop(b, bytes, func() { writeSales(b, dir, format.write, rows) }) })
			b.Run(format.name+"/read/"+size.name, func(b *testing.B) { cputime.Loop(b, bytes, func() { format.read(b, dir) }) })
		}
	}
}

func sizeOfFiles(b *testing.B, dir string) (size int) {
	entries, err := os.ReadDir(dir)
	require.NoError(b, err)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(b, err)
		size += int(info.Size())
	}
	return size
}

// BenchmarkSmallFiles compares reading 10,000 files with merely listing, opening and reading them.
func BenchmarkSmallFiles(b *testing.B) {
	dir := b.TempDir()
	contents := "id,customer,quantity,price,product,note\n" + strings.Repeat("1234,56789,3,12.50,product-77,gift\n", 30)
	for i := range 10_000 {
		require.NoError(b, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), []byte(contents), 0o600))
	}
	b.Run("floor", func(b *testing.B) {
		cputime.Loop(b, sizeOfFiles(b, dir), func() {
			sizeOfFiles(b, dir)
			for i := range 10_000 {
				if _, err := os.ReadFile(filepath.Join(dir, fmt.Sprint(i))); err != nil {
					b.Fatal(err)
				}
			}
		})
	})
	for name, read := range map[string]func(testing.TB, string) int{"text": reading(Lines), "csv": reading(CSV[sale]()), "whole": reading(WholeFiles)} {
		b.Run(name, func(b *testing.B) { cputime.Loop(b, sizeOfFiles(b, dir), func() { read(b, dir) }) })
	}
}
