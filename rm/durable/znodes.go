package durable

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"
	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/rm/internal/store"
)

// ZooKeeper drops a connection that sends a request of 1 MiB.
const (
	maxPiece   = 256 << 10
	maxRequest = 768 << 10
	// opOverhead is more than an operation takes beside its path and data.
	opOverhead = 128

	piecePrefix   = "="
	parallelReads = 32
)

// znodes is the records of a tenure. Each is a child of the cluster's znode, named by its escaped key:
//
//	names of further znodes, separated by commas | newline | the last part of the sealed value
//
// The further znodes, or pieces, hold the earlier parts of a large value. They are written
// first, under new names, so a record changes all at once. Sealing binds a value to its key.
type znodes struct {
	*tenure
	// pieces has an entry for each record's znode.
	pieces map[string][]string
}

func (z *znodes) Load(ctx context.Context) ([]store.Record, error) {
	defer context.AfterFunc(ctx, func() { z.end(nil) })()
	contents, err := z.readAll()
	for err != nil && z.pause(retryPause) {
		if errors.Is(err, zk.ErrNoAuth) {
			return nil, fmt.Errorf("reading ZooKeeper's %s: %w", z.root, err)
		}
		contents, err = z.readAll()
	}
	if err != nil {
		return nil, fmt.Errorf("reading ZooKeeper's %s: %w", z.root, err)
	}

	var records []store.Record
	for name, data := range contents {
		if strings.HasPrefix(name, piecePrefix) {
			continue
		}
		record, err := z.assemble(name, data, contents)
		if err != nil {
			return nil, fmt.Errorf("ZooKeeper's %s/%s is damaged: %w", z.root, name, err)
		}
		records = append(records, record)
	}
	var strays []any // of a write that was cut short
	for name := range contents {
		if strings.HasPrefix(name, piecePrefix) {
			strays = append(strays, z.deletion(name))
		}
	}
	return records, z.commitAll(strays)
}

func (z *znodes) readAll() (map[string][]byte, error) {
	if _, err := z.conn.Sync(z.root); err != nil { // we may have moved to a server that lags
		return nil, err
	}
	names, _, err := z.conn.Children(z.root)
	if err != nil {
		return nil, err
	}
	values := make([][]byte, len(names))
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for i, name := range names {
		reads.Go(func() (err error) {
			values[i], _, err = z.conn.Get(z.path(name))
			return err
		})
	}
	err = reads.Wait()
	contents := map[string][]byte{}
	for i, name := range names {
		contents[name] = values[i]
	}
	return contents, err
}

// assemble takes a record's pieces out of contents.
func (z *znodes) assemble(name string, data []byte, contents map[string][]byte) (store.Record, error) {
	key, err := url.QueryUnescape(name)
	if err != nil {
		return store.Record{}, err
	}
	list, last, _ := strings.Cut(string(data), "\n")
	z.pieces[name] = strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	var sealed []byte
	for _, piece := range z.pieces[name] {
		sealed = append(sealed, contents[piece]...)
		delete(contents, piece)
	}
	value, err := z.sealer.Open([]byte{}, nil, append(sealed, last...), []byte(key))
	return store.Record{Key: key, Value: value}, err
}

func (z *znodes) Write(ctx context.Context, records []store.Record) error {
	defer context.AfterFunc(ctx, func() { z.end(nil) })()
	var ops []any
	for _, r := range records {
		ops = z.appendOps(ops, r)
	}
	if err := z.commitAll(ops); err != nil {
		return fmt.Errorf("cannot write to ZooKeeper: %w", err)
	}
	return nil
}

func (z *znodes) appendOps(ops []any, r store.Record) []any {
	name := url.QueryEscape(r.Key)
	old, exists := z.pieces[name]
	switch {
	case r.Value != nil:
		var pieces []string
		sealed := z.sealer.Seal(nil, nil, r.Value, []byte(r.Key))
		for ; len(sealed) > maxPiece; sealed = sealed[maxPiece:] {
			piece := piecePrefix + rand.Text()
			pieces, ops = append(pieces, piece), append(ops, z.creation(piece, sealed[:maxPiece]))
		}
		z.pieces[name] = pieces
		data := slices.Concat([]byte(strings.Join(pieces, ",")+"\n"), sealed)
		if exists {
			ops = append(ops, &zk.SetDataRequest{Path: z.path(name), Data: data, Version: -1})
		} else {
			ops = append(ops, z.creation(name, data))
		}
	case exists:
		delete(z.pieces, name)
		ops = append(ops, z.deletion(name))
	}
	for _, piece := range old {
		ops = append(ops, z.deletion(piece))
	}
	return ops
}

func (z *znodes) path(name string) string { return z.root + "/" + name }

func (z *znodes) creation(name string, data []byte) any {
	return &zk.CreateRequest{Path: z.path(name), Data: data, Acl: z.acl()}
}

func (z *znodes) deletion(name string) any { return &zk.DeleteRequest{Path: z.path(name), Version: -1} }

// commitAll sends the operations in order, in as few requests as hold them.
func (z *znodes) commitAll(ops []any) error {
	for len(ops) > 0 {
		count, size := 1, sizeOf(ops[0])
		for ; count < len(ops) && size+sizeOf(ops[count]) <= maxRequest; count++ {
			size += sizeOf(ops[count])
		}
		if err := z.commit(slices.Clip(ops[:count])); err != nil {
			return err
		}
		ops = ops[count:]
	}
	return nil
}

func sizeOf(op any) int {
	switch op := op.(type) {
	case *zk.CreateRequest:
		return opOverhead + len(op.Path) + len(op.Data)
	case *zk.SetDataRequest:
		return opOverhead + len(op.Path) + len(op.Data)
	default:
		return opOverhead + len(op.(*zk.DeleteRequest).Path)
	}
}
