package logs

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
)

// The settings of aggregation.
var (
	Aggregate = conf.Bool("yarn.log-aggregation-enable", true,
		"Whether nodes move an ended application's logs to HDFS. It has no effect where the default file system is the local disk.")
	ArchiveRoot = conf.String("yarn.nodemanager.remote-app-log-dir", "/tmp/logs",
		"The directory on HDFS that holds ended applications' logs. Every user must be able to make a directory in it.")
)

const (
	archiveVersion = 1
	indexName      = "index.json"
	// IndexRoom is room for some tens of thousands of containers on one node.
	IndexRoom = 16 << 20
	// roomPerItem is how much of it each comma of an index takes, since an item is larger decoded than as text.
	roomPerItem = 32
	// containerSize is about what a container takes besides.
	containerSize = 128
	// ArchivesDir is the directory, within a user's, that has one for each application.
	ArchivesDir = "bobbin-logs"
)

// ArchiveDir returns the directory of an application's archives, relative to [ArchiveRoot].
func ArchiveDir(user string, app ids.Application) string {
	return path.Join(user, ArchivesDir, app.String())
}

// ArchiveName returns the name of a node's archive. HDFS allows no colon in it.
func ArchiveName(node string) string {
	return url.PathEscape(strings.ReplaceAll(node, ":", "_")) + ".zip"
}

type index struct {
	Version    int       `json:"version"`
	Containers []indexed `json:"containers"`
}

// indexed is a container in an index. It must have an id, or three bytes of text could take a hundred of memory.
type indexed Container

func (c *indexed) UnmarshalJSON(text []byte) error {
	err := json.Unmarshal(text, (*Container)(c))
	if err == nil && c.ID == (ids.Container{}) {
		return errors.New("a container has no id")
	}
	return err
}

// WriteArchive writes the containers' logs, each of which withLog opens. It passes over those that no longer exist.
func WriteArchive(w io.Writer, containers []Container, withLog func(id ids.Container, name string, use func(Log) error) error) error {
	archive := zip.NewWriter(w)
	create := func(name string) (io.Writer, error) {
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
	}
	listed := index{Version: archiveVersion}
	for _, c := range containers {
		files := []File{}
		for _, file := range c.Files {
			err := withLog(c.ID, file.Name, func(l Log) error {
				files = append(files, File{file.Name, l.Size, l.Gap})
				entry, err := create(entryName(c.ID, file.Name))
				if err != nil {
					return err
				}
				return l.copyTo(entry)
			})
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s of %v: %w", file.Name, c.ID, err)
			}
		}
		c.Files = files
		listed.Containers = append(listed.Containers, indexed(c))
	}
	entry, err := create(indexName)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(entry).Encode(listed); err != nil {
		return err
	}
	return archive.Close()
}

// ErrTooLarge means that an archive lists more than its reader has room for.
var ErrTooLarge = errors.New("it lists too many logs")

// Archive is one node's logs of one application.
type Archive struct {
	Containers []Container
	// Size is about the memory of Containers.
	Size int
	zip  *zip.Reader
}

// rationed is a reader that fails once it has given so many bytes.
type rationed struct {
	io.ReaderAt
	left int64
}

func (r *rationed) ReadAt(b []byte, offset int64) (int, error) {
	if r.left -= int64(len(b)); r.left < 0 {
		return 0, ErrTooLarge
	}
	return r.ReaderAt.ReadAt(b, offset)
}

// OpenArchive reads an archive's directory and index, unless either takes more than room bytes.
func OpenArchive(r io.ReaderAt, size int64, room int) (*Archive, error) {
	source := &rationed{r, int64(room)}
	reader, err := zip.NewReader(source, size)
	if err != nil {
		return nil, err
	}
	source.left = math.MaxInt64
	at := slices.IndexFunc(reader.File, func(f *zip.File) bool { return f.Name == indexName })
	if at < 0 {
		return nil, fmt.Errorf("it has no %s", indexName)
	} else if reader.File[at].UncompressedSize64 > uint64(room) {
		return nil, ErrTooLarge
	}
	entry, err := reader.File[at].Open()
	if err != nil {
		return nil, err
	}
	defer entry.Close()
	text, err := io.ReadAll(entry)
	items := bytes.Count(text, []byte(","))
	if items*roomPerItem > room {
		return nil, ErrTooLarge
	}
	var listed index
	if err == nil {
		err = json.Unmarshal(text, &listed)
	}
	if listed.Version > archiveVersion {
		return nil, fmt.Errorf("it has format version %d, and this Bobbin reads up to %d", listed.Version, archiveVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", indexName, err)
	}
	archive := &Archive{Containers: make([]Container, len(listed.Containers)), Size: len(text) + items*roomPerItem, zip: reader}
	for i, c := range listed.Containers {
		archive.Containers[i], archive.Size = Container(c), archive.Size+containerSize
	}
	return archive, nil
}

// Log finds a log, or fails with [fs.ErrNotExist].
func (a *Archive) Log(container ids.Container, name string) (Log, error) {
	c := slices.IndexFunc(a.Containers, func(c Container) bool { return c.ID == container })
	entry := slices.IndexFunc(a.zip.File, func(f *zip.File) bool { return f.Name == entryName(container, name) })
	if c < 0 || entry < 0 {
		return Log{}, fs.ErrNotExist
	}
	for _, file := range a.Containers[c].Files {
		if file.Name != name {
			continue
		}
		return Log{Size: file.Size, Gap: file.Gap, From: func(offset int64) (io.Reader, error) {
			if missing := file.Gap.End - file.Gap.Start; missing > 0 && offset >= file.Gap.End {
				offset += int64(len(gapMark(missing))) - missing
			}
			text, err := a.zip.File[entry].Open()
			if err == nil {
				_, err = io.CopyN(io.Discard, text, offset)
			}
			return text, err
		}}, nil
	}
	return Log{}, fs.ErrNotExist
}

func entryName(container ids.Container, name string) string { return container.String() + "/" + name }
