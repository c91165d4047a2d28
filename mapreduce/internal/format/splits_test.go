package format

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/compression"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/seqfile"
	"github.com/bobbin/bobbin/internal/writable"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mrappmaster/task"
)

const whole = 1 << 30

// textOf draws up to so many of the pieces, joined.
func textOf(most int, pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, most), func(s []string) string { return strings.Join(s, "") })
}

func withoutEmptyLast(records []string) []string {
	if last := len(records) - 1; records[last] == "" {
		return records[:last]
	}
	return records
}

func linesOf(text string) []string {
	return withoutEmptyLast(strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n"))
}

func delimitedBy(delimiter string) reader {
	return func(file *File, each func([]byte) error) error { return Delimited(file, []byte(delimiter), each) }
}

// streams compresses each piece on its own, which for bzip2 makes it a block.
func streams(t *testing.T, codec *compression.Codec, pieces ...string) string {
	var all strings.Builder
	for _, piece := range pieces {
		var stored bytes.Buffer
		require.NoError(t, codec.Compress(&stored, []byte(piece)))
		all.Write(stored.Bytes())
	}
	return all.String()
}

func requirePermanent(t require.TestingT, err error, message string) {
	failure, ok := errors.AsType[*task.Failure](err)
	require.True(t, ok && failure.Permanent, "%v", err)
	require.Regexp(t, message, failure.Message)
}

func TestEverySplitSizeGivesTheSameDelimitedRecords(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		delimiter := rapid.SampledFrom([]string{"a", "ab", "aa", "aaa", "aba", "abab", "aabaa"}).Draw(r, "delimiter")
		text := textOf(16, "a", "b", "x", delimiter).Draw(r, "text")
		file := write(t, "input", text)
		for size := 1; size <= len(text)+1; size++ {
			got, err := file.read(conf.New(), size, delimitedBy(delimiter))
			require.NoError(r, err)
			require.Equal(r, withoutEmptyLast(strings.Split(text, delimiter)), got, "in parts of %d", size)
		}
	})
}

func TestDelimitersAroundTheWindowsEdges(t *testing.T) {
	near := func(n int) *rapid.Generator[int] { return rapid.IntRange(n-4, n+4) }
	rapid.Check(t, func(r *rapid.T) {
		var records []string
		for range 3 {
			records = append(records, strings.Repeat("x", rapid.OneOf(near(4), near(firstStep), near(windowSize)).Draw(r, "size")), textOf(7, "\n").Draw(r, "ending"))
		}
		text := strings.Join(records, "")
		got, err := readInParts(t, conf.New(), text, rapid.OneOf(near(firstStep), near(windowSize), near(whole)).Draw(r, "part"), delimitedBy("\n\n\n"))
		require.NoError(r, err)
		require.True(r, slices.Equal(withoutEmptyLast(strings.Split(text, "\n\n\n")), got))
	})
}

func TestEverySplitSizeOfBzip2GivesTheSameRecords(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		blocks := rapid.SliceOfN(textOf(4, "a", "\r", "\n", "\n"), 1, 5).Draw(r, "blocks")
		text, file := strings.Join(blocks, ""), write(t, "input.bz2", streams(t, compression.Bzip2, blocks...))
		size := rapid.IntRange(3, 90).Draw(r, "size")
		got, err := file.read(conf.New(), size, Lines)
		require.NoError(r, err)
		require.Equal(r, linesOf(text), got)
		got, err = file.read(conf.New(), size, delimitedBy("\n\n"))
		require.NoError(r, err)
		require.Equal(r, withoutEmptyLast(strings.Split(text, "\n\n")), got)
	})
}

func TestDamageToSplitBzip2NeverLosesRecordsSilently(t *testing.T) {
	stored := streams(t, compression.Bzip2, "a\n", "b\n", "c\n")
	rapid.Check(t, func(r *rapid.T) {
		damaged := []byte(stored)
		damaged[rapid.IntRange(0, len(stored)-1).Draw(r, "at")] ^= 1 << rapid.IntRange(0, 7).Draw(r, "bit")
		got, err := write(t, "input.bz2", string(damaged)).read(conf.New(), rapid.IntRange(5, len(stored)).Draw(r, "size"), Lines)
		if err != nil {
			requirePermanent(r, err, `input.bz2 at offset \d+`)
		} else {
			require.Equal(r, []string{"a", "b", "c"}, got)
		}
	})
}

func TestEveryFormatReadsEveryCodec(t *testing.T) {
	formats := map[string]struct {
		read reader
		want []string
	}{
		"lines":     {Lines, []string{"a,b", "1,2", "3,4"}},
		"delimited": {delimitedBy(","), []string{"a", "b\n1", "2\n3", "4\n"}},
		"fixed":     {func(f *File, each func([]byte) error) error { return FixedLength(f, 6, each) }, []string{"a,b\n1,", "2\n3,4\n"}},
		"csv":       {csvOf("b"), []string{"2", "4"}},
		"whole": {func(f *File, each func([]byte) error) error {
			contents, err := Whole(f)
			if err != nil {
				return err
			}
			return each(contents)
		}, []string{"a,b\n1,2\n3,4\n"}},
	}
	for _, codec := range compression.All {
		stored := streams(t, codec, "a,b\n1", ",2\n3,4\n")
		for name, format := range formats {
			got, err := write(t, "input"+strings.ToUpper(codec.Suffix), stored).read(conf.New(), whole, format.read)
			require.NoError(t, err, "%s in %s", name, codec.Name)
			assert.Equal(t, format.want, got, "%s in %s", name, codec.Name)

			_, err = write(t, "input"+codec.Suffix, stored[:len(stored)-1]).read(conf.New(), whole, format.read)
			requirePermanent(t, err, `input\.\w+ at offset \d+, decompressed: the \w+ data is cut short`)
		}
	}
}

func TestAFaultOfTheFileSystemIsNotBlamedOnTheFile(t *testing.T) {
	file := write(t, "input.gz", streams(t, compression.Gzip, "a\n"))
	file.name += ".gone.gz"
	_, err := file.read(conf.New(), whole, Lines)
	require.Error(t, err)
	_, permanent := errors.AsType[*task.Failure](err)
	assert.False(t, permanent)
}

func TestWhatIsNotTextIsRefused(t *testing.T) {
	for message, file := range map[string]testFile{
		"UTF-16":                     write(t, "input", "\xff\xfea\x00\n\x00"),
		"must end in .gz":            write(t, "input", streams(t, compression.Gzip, "a\n")),
		"a SequenceFile":             write(t, "input.gz", streams(t, compression.Gzip, "SEQ\x06")),
		".lzo files cannot be read:": write(t, "input.lzo", "a\n"),
	} {
		for _, read := range []reader{Lines, delimitedBy("x"), csvOf("a")} {
			_, err := file.read(conf.New(), whole, read)
			requirePermanent(t, err, message)
		}
	}
}

func TestKeyValueLines(t *testing.T) {
	c := conf.New()
	keyValueSeparator.Set(c, "§ignored")
	recordDelimiter.Set(c, ";")
	got, err := readInParts(t, c, "k§v§w;alone;§v", 2, func(f *File, each func([]byte) error) error {
		return KeyValueLines(f, func(key, value []byte) error { return each(fmt.Appendf(nil, "%s=%s", key, value)) })
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"k=v§w", "alone=", "=v"}, got)
}

func TestEachMapGetsNLines(t *testing.T) {
	env := program.Env{Conf: conf.New(), FS: hdfsclient.New(conf.New(), hdfsclient.Options{})}
	rapid.Check(t, func(r *rapid.T) {
		text, n := textOf(10, "a", "\r", "\n").Draw(r, "text"), rapid.IntRange(1, 3).Draw(r, "n")
		file := write(t, "input", rapid.SampledFrom([]string{"", "\ufeff"}).Draw(r, "mark")+text)
		if rapid.Bool().Draw(r, "compressed") {
			file = write(t, "input.bz2", streams(t, compression.Bzip2, file.contents))
		}
		info, err := env.FS.Stat(t.Context(), hdfsclient.LocalPath(file.name))
		require.NoError(r, err)
		splits, err := CutByLines(t.Context(), env, []hdfsclient.FileInfo{info}, n)
		require.NoError(r, err)
		var got [][]string
		for _, s := range splits {
			var lines []string
			reading := Reading{Env: env, Counters: new(counters.Set)}
			require.NoError(r, reading.Each(t.Context(), s.Parts, func(f *File) error {
				return Lines(f, func(line []byte) error {
					lines = append(lines, string(line))
					return nil
				})
			}))
			got = append(got, lines)
		}
		require.Equal(r, slices.Collect(slices.Chunk(linesOf(text), n)), got)
	})
}

func sequenceValues(file *File, each func([]byte) error) error {
	return SequenceAsText(file, seqfile.Printer, func(_, value []byte) error { return each(value) })
}

func sequenceOf(t *testing.T, codec *compression.Codec, blocks bool, interval int, values []string) string {
	var stored strings.Builder
	buffered := bufio.NewWriter(&stored)
	w := seqfile.NewWriter(buffered, seqfile.Header{
		KeyClass: seqfile.VLong, ValueClass: seqfile.Text, Codec: codec, Blocks: blocks, Sync: [16]byte([]byte("0123456789abcdef")),
	})
	w.SyncInterval, w.BlockSize = interval, interval
	for i, value := range values {
		require.NoError(t, w.Append(writable.AppendVLong(nil, int64(i)), writable.AppendText(nil, value)))
	}
	require.NoError(t, errors.Join(w.Close(), buffered.Flush()))
	return stored.String()
}

func TestEverySplitSizeOfASequenceFileGivesTheSameRecords(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		values := append([]string{}, rapid.SliceOfN(textOf(4, "a", "\xff\xff\xff\xff", strings.Repeat("x", 6000)), 0, 8).Draw(r, "values")...)
		codec := rapid.SampledFrom(append([]*compression.Codec{nil, nil}, compression.All...)).Draw(r, "codec")
		stored := sequenceOf(t, codec, rapid.Bool().Draw(r, "blocks"), rapid.IntRange(1, 40).Draw(r, "interval"), values)
		file := write(t, "input.snappy", stored) // the suffix does not count
		for range 4 {
			got, err := file.read(conf.New(), rapid.IntRange(1+len(stored)/200, len(stored)).Draw(r, "size"), sequenceValues)
			require.NoError(r, err)
			require.True(r, slices.Equal(values, got))
		}
	})
}

func TestADamagedSequenceFileIsRefusedByOffset(t *testing.T) {
	for _, blocks := range []bool{false, true} {
		stored := sequenceOf(t, compression.Gzip, blocks, 1, []string{"a", "b"})
		lastSync := strings.LastIndex(stored, "\xff\xff\xff\xff0123")
		for _, size := range []int{7, whole} {
			for end := lastSync + 21; end < len(stored); end += 3 {
				_, err := readInParts(t, conf.New(), stored[:end], size, sequenceValues)
				requirePermanent(t, err, `input at offset \d+: the SequenceFile is cut short`)
			}
			_, err := readInParts(t, conf.New(), stored[:lastSync+9]+"?"+stored[lastSync+10:], size, sequenceValues)
			requirePermanent(t, err, fmt.Sprintf("input at offset %d: .* sync mark is wrong", lastSync))
		}
	}
	_, err := readInParts(t, conf.New(), "some text\n", whole, sequenceValues)
	requirePermanent(t, err, "input at offset 0: it is not a SequenceFile")
}
