package conf_test

import (
	"bytes"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/bobbin/bobbin/internal/conf"
	_ "github.com/bobbin/bobbin/internal/seeded"
)

var (
	text     = conf.String("test.text", "${test.count}:${test.size}", "Help.", "test.old")
	verbatim = conf.Verbatim("test.verbatim", "\t", "Help.")
	count    = conf.Int("test.count", 7, "Help.")
	flag     = conf.Bool("test.flag", true, "Help.")
	share    = conf.Float("test.share", 0.5, "Help.")
	size     = conf.Size("test.size", 1, "Help.")
	wait     = conf.Duration("test.wait", time.Second, time.Millisecond, "Help.")
	items    = conf.List("test.items", []string{"x"}, "Help.")
	colour   = conf.Choice("test.colour", "red", []string{"red", "Blue"}, "Help.")
)

func site(body string) string {
	return `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + "\n" + body + "\n</configuration>"
}

func property(name, value string) string {
	return "<property><name>" + name + "</name><value>" + value + "</value></property>"
}

func load(t *testing.T, files map[string]string) (*conf.Config, error) {
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return conf.Load(dir)
}

func reads[T any](t *testing.T, key conf.Key[T], good map[string]T, bad ...string) {
	t.Helper()
	c := conf.New()
	def := key.Get(c)
	for value, want := range good {
		c.Set(key.Name, value, "-D")
		assert.Equal(t, want, key.Get(c), "%q", value)
		assert.NoError(t, c.Check())
		key.Set(c, want)
		assert.Equal(t, want, key.Get(c), "%q, set again", value)
	}
	for _, value := range bad {
		c.Set(key.Name, value, "-D")
		assert.ErrorContains(t, c.Check(), key.Name+` = "`+value+`" (from -D): `)
		assert.Equal(t, def, key.Get(c))
	}
}

//nolint:gocritic // The white space is what is tested.
func TestTypes(t *testing.T) {
	reads(t, text, map[string]string{"\n a b ": "a b", "": ""})
	reads(t, verbatim, map[string]string{" ": " "})
	reads(t, count, map[string]int{" -3\n": -3, "010": 10, "0x1F": 31, "-0X10": -16, "": 7}, "1.5", "1k", "1_0", "99999999999999999999")
	reads(t, flag, map[string]bool{" FALSE ": false, "True": true}, "yes", "0")
	reads(t, share, map[string]float64{"0.8f": 0.8, "1e-2": 0.01}, "0,5", "NaN", "50%")
	reads(t, size, map[string]int64{"10": 10, "64K": 64 << 10, "1e": 1 << 60, " ": 1}, "128MB", "1.5g", "8e", "k")
	reads(t, wait, map[string]time.Duration{
		"250": 250 * time.Millisecond, "-1": -time.Millisecond, "3M": 3 * time.Minute, "2d": 48 * time.Hour, "5us": 5000,
		"9223372036854775807": math.MaxInt64,
	}, "soon", "1.5", "999999999d")
	reads(t, items, map[string][]string{" a, b\r\n c,,": {"a", "b", "c"}, "": nil})
	reads(t, colour, map[string]string{"BLUE ": "Blue"}, "green")
}

func TestAliasesShareOneSetting(t *testing.T) {
	c := conf.New()
	c.Set("mapreduce.job.reduces", "1", "first")
	c.Set("mapred.reduce.tasks", "2", "second")
	c.Set("test.old", "${mapred.reduce.tasks}", "third")
	assert.Equal(t, map[string]string{"mapreduce.job.reduces": "2", "test.text": "2"}, maps.Collect(c.All()))
	assert.Equal(t, "second", c.Origin("mapreduce.job.reduces"))
	assert.Equal(t, []string{"test.old"}, conf.Aliases(text.Name))

	clone := c.Clone()
	c.Unset("test.old")
	assert.False(t, text.IsSet(c))
	assert.True(t, text.IsSet(clone))
}

func TestANameIsDeclaredOnce(t *testing.T) {
	assert.Panics(t, func() { conf.Int("test.count", 0, "Help.") })
	assert.Panics(t, func() { conf.Int("mapred.map.tasks", 0, "Help.") })
	assert.Panics(t, func() { conf.Int("test.new", 0, "Help.", "test.old") })
}

// Hadoop's own answers to expansion are compared in integration/hdfs.
func TestDefaultsTakePartInExpansion(t *testing.T) {
	c := conf.New()
	assert.Equal(t, "7:1", text.Get(c))
	count.Set(c, 8)
	assert.Equal(t, "8:1", text.Get(c))
}

func TestEndlessExpansionIsReported(t *testing.T) {
	c := conf.New()
	c.Set("test.text", "${a}", "-D")
	c.Set("a", "${b}${b}", "-D")
	c.Set("b", "${a}${a}", "-D")
	assert.ErrorContains(t, c.Check(), "refer to each other")
}

func TestOriginsAndFinal(t *testing.T) {
	c, err := load(t, map[string]string{
		"core-site.xml": site(property("a", "1") + "\n" + `<property name="io.sort.mb" value="2" final="true"/>`),
		"yarn-site.xml": site(property("a", "3") + property("mapreduce.task.io.sort.mb", "4")),
	})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a": "3", "mapreduce.task.io.sort.mb": "2"}, maps.Collect(c.All()))
	assert.Equal(t, filepath.Join(c.Dir(), "core-site.xml:3"), c.Origin("io.sort.mb"))
	assert.Equal(t, "default", c.Origin("b"))
	c.Set("io.sort.mb", "5", "-D")
	assert.Equal(t, "5", maps.Collect(c.All())["mapreduce.task.io.sort.mb"])
}

func TestEncodings(t *testing.T) {
	declared := func(name string) string {
		return `<?xml version="1.0" encoding="` + name + `"?>` + "\r\n" + site(property("k", "café"))
	}
	latin1, _ := charmap.ISO8859_1.NewEncoder().String(declared("ISO-8859-1"))
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(declared("UTF-16"))
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(declared("UTF-8"))
	for _, content := range []string{latin1, little, big, "\uFEFF" + declared("utf-8"), "\uFEFF" + declared("ISO-8859-1")} {
		c, err := load(t, map[string]string{"core-site.xml": content})
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"k": "café"}, maps.Collect(c.All()))
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"":                                         "hdfs-site.xml:1: no <configuration>",
		"<html/>":                                  "hdfs-site.xml:1: found <html>",
		"<configuration>\n\n":                      "hdfs-site.xml:3: malformed XML",
		site("<property>\n<name>a</value>"):        "hdfs-site.xml:3: malformed XML",
		site(property("a", "x & y")):               "hdfs-site.xml:2: malformed XML",
		site(property("a", "caf\xe9")):             "hdfs-site.xml:2: malformed XML: invalid UTF-8",
		site("<Property/>"):                        "hdfs-site.xml:2: found <Property>",
		site(`<xi:include href="gone.xml"/>`):      "gone.xml: no such file",
		site(`<xi:include href="bad.xml"/>`):       "bad.xml:1: malformed XML",
		site(`<xi:include href="hdfs-site.xml"/>`): "include itself",
		site(`<xi:include href="ftp://a/b.xml"/>`): "a local file",
	} {
		_, err := load(t, map[string]string{"hdfs-site.xml": content, "bad.xml": "<"})
		require.ErrorContains(t, err, want)
		assert.Less(t, len(err.Error()), 500)
	}
	_, err := conf.Load(filepath.Join(t.TempDir(), "gone"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestXMLKeepsEveryByte(t *testing.T) {
	pieces := rapid.OneOf(rapid.String(),
		rapid.SampledFrom([]string{"${user.name}", "\r\n", "\r", " ", "\t", "\x00", "\xff", "\uFFFE", "\uFFFD", "]]>", "<&\"", `\`}))
	texts := rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		want, before, after := rapid.MapOf(texts, texts).Draw(t, "settings"), conf.New(), conf.New()
		for name, value := range want {
			before.SetLiteral(name, value, value)
		}
		var file bytes.Buffer
		require.NoError(t, before.WriteXML(&file))
		require.NoError(t, after.ReadXML(file.Bytes(), "job.xml"))
		assert.Equal(t, want, maps.Collect(after.All()))
	})
}
