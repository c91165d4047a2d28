package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bench/inputs"
)

// A place is where a job's files are. Bobbin runs a job on its standing cluster, or embedded if they are local.
type place int

const (
	onHDFS place = iota
	onDisk
)

func (l *lab) path(where place, name string) hdfsclient.Path {
	root := hdfsclient.LocalPath(os.TempDir())
	if where == onHDFS {
		root, _ = l.fs.Resolve("/tmp") // the cluster has started with this configuration
	}
	return root.Join("bench", name)
}

// keep makes an input, unless the lab has it already.
func (l *lab) keep(ctx context.Context, p hdfsclient.Path, create func() error) error {
	if _, made := l.inputs[p]; !made {
		log.Print("making ", p.Base())
		if err := create(); err != nil {
			return errors.Join(err, l.fs.RemoveAll(ctx, p))
		}
	}
	l.inputs[p] = true
	return nil
}

// input returns a generated file. Its size is scaled.
func (l *lab) input(ctx context.Context, kind inputs.Kind, size float64, where place) (hdfsclient.Path, error) {
	p := l.path(where, fmt.Sprint(kind.Name, "-", l.scaled(size)))
	return p, l.keep(ctx, p, func() error {
		w, err := l.fs.Create(ctx, p, hdfsclient.CreateOptions{})
		if err != nil {
			return err
		}
		return errors.Join(kind.Write(w, l.scaled(size)), w.Close())
	})
}

func (l *lab) dropUnusedInputs(ctx context.Context) (err error) {
	for p, used := range l.inputs {
		if !used {
			delete(l.inputs, p)
			err = errors.Join(err, l.fs.RemoveAll(ctx, p))
		}
	}
	return err
}

// dataFiles lists a file, or those of a directory that a job would read, in order of name.
func (l *lab) dataFiles(ctx context.Context, p hdfsclient.Path) ([]hdfsclient.FileInfo, error) {
	files, err := l.fs.List(ctx, p)
	return slices.DeleteFunc(files, func(f hdfsclient.FileInfo) bool { return strings.ContainsAny(f.Path.Base()[:1], "_.") }), err
}
