package fsshell

import (
	"bytes"
	"io"
	"os"
	"slices"
)

const (
	// tailSize is how much of a file -tail prints.
	tailSize = 1024
	// smallFile is the size below which opening a file takes longer than reading it.
	smallFile = 1 << 20
)

// read passes a file's bytes from offset on to use.
func (c *call) read(it item, offset int64, use func(io.Reader) error) (err error) {
	var file io.ReadCloser
	switch {
	case it.IsDir:
		return problem(it.name, isDirectory)
	case isStream(it.Path):
		file, err = os.Open(it.Path.Path())
	default:
		file, err = c.FS.OpenRange(c.ctx, it.Path, offset, -1)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}

func (c *call) copyTo(w io.Writer, it item, offset int64) error {
	return c.read(it, offset, copierTo(w))
}

func copierTo(w io.Writer) func(io.Reader) error {
	return func(file io.Reader) error {
		_, err := io.Copy(w, file)
		return err
	}
}

// readAhead fetches a small file on HDFS now. It returns the step that passes the file to use.
func (c *call) readAhead(it item, use func(io.Reader) error) step {
	if !it.exists {
		return result(problem(it.name, isMissing))
	}
	if !it.IsDir && !it.Path.IsLocal() && it.Size < smallFile {
		var whole bytes.Buffer
		err := c.read(it, 0, func(file io.Reader) error {
			_, err := io.CopyN(&whole, file, smallFile) // One that is being written is longer than it is listed.
			return err
		})
		if err == io.EOF { //nolint:errorlint // Wrapped, it is a broken read.
			return func() error { return use(&whole) }
		} else if err != nil {
			return result(err)
		}
	}
	return func() error { return c.read(it, 0, use) }
}

func (c *call) cat() error {
	overlap(c, c.items(c.args), fetching, func(it item) step { return c.readAhead(it, copierTo(c.out)) })
	return nil
}

func (c *call) tail() error {
	return c.each(func(it item) error { return c.copyTo(c.out, it, max(0, it.Size-tailSize)) })
}

func (c *call) getmerge() error {
	last := len(c.args) - 1
	if last == 2 && (c.args[last] == "true" || c.args[last] == "false") { // Hadoop 1's SRC LOCALDST ADDNL
		if last--; c.args[2] == "true" {
			c.flags["nl"] = ""
		}
	}
	target, err := c.local(c.args[last])
	if err != nil {
		return err
	}
	if target.IsDir {
		return problem(target.name, isDirectory)
	}
	var sources []item
	c.visit(c.items(c.args[:last]), existing(func(it item) (err error) {
		found := []item{it}
		if it.IsDir {
			found, err = c.children(it)
		}
		sources = append(sources, found...)
		return err
	}))
	if c.status != 0 {
		return nil
	}
	sources = slices.DeleteFunc(sources, func(it item) bool { return it.IsDir || it.Size == 0 && c.has("skip-empty-file") })
	return c.write(target, true, func(w io.Writer) error {
		for take := range started(sources, fetching, func(it item) step { return c.readAhead(it, copierTo(w)) }) {
			err := take()
			if err == nil && c.has("nl") {
				_, err = io.WriteString(w, "\n")
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
