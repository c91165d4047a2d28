package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/kerberos"
)

// withKerberos is the row in which TeraSort with Kerberos, at the authentication level, should take at most slowdown times
// as long as without. With SASL a DataNode sends packets the size of its buffer, so that has a line at its default and one as advised.
func withKerberos(gigabytes, slowdown float64) measurement {
	return func(ctx context.Context, l *lab) (results []result, _ error) {
		for _, kibibytes := range []int{4, 128} {
			secured, plain, err := l.withAndWithout(ctx, teraSort(gigabytes*gigabyte), hadoop.Settings{"io.file.buffer.size": fmt.Sprint(kibibytes << 10)})
			if err != nil {
				return nil, err
			}
			work := fmt.Sprintf("TeraSort, %g GB, with Kerberos; DataNode buffer of %d KiB", gigabytes, kibibytes)
			results = append(results, compare(work, secured, plain).atMost(secured.median()/plain.median(), slowdown))
		}
		return results, nil
	}
}

// withAndWithout gives each side a new HDFS and one untimed run, so that neither's JVMs have compiled more.
func (l *lab) withAndWithout(ctx context.Context, w workload, settings hadoop.Settings) (secured, plain *entry, _ error) {
	var entries []*entry
	for _, security := range []*hadoop.Security{{}, nil} {
		own, stop, err := l.startOwn(ctx, hadoop.HDFSOptions{FullSpeed: true, Settings: hdfsSettings.With(settings), Security: security})
		defer stop()
		if err != nil {
			return nil, nil, err
		}
		j, err := w(ctx, own)
		if err != nil {
			return nil, nil, err
		}
		e := own.enter(defaultBobbin, j)
		if err := e.runOnce(ctx, e.run); err != nil {
			return nil, nil, err
		}
		entries = append(entries, e)
	}
	secured, plain = entries[0].named("Kerberos"), entries[1].named("without")
	return secured, plain, l.takeTurns(ctx, secured, plain)
}

// startOwn starts another HDFS and Bobbin. With security, its jobs are run with a ticket alone. stop is never nil.
func (l *lab) startOwn(ctx context.Context, opts hadoop.HDFSOptions) (_ *lab, stop func(), err error) {
	const superuser = "hdfs/localhost"
	log.Print("starting another HDFS and Bobbin")
	h, err := hadoop.StartHDFS(ctx, l.hdfs.Distribution, opts)
	if err != nil {
		return nil, func() {}, err
	}
	cluster, err := bobbin.Start(ctx, bobbin.Options{HDFS: h, Hosts: []string{hadoop.Host(0)}, Settings: clusterSettings})
	if err != nil {
		return nil, func() { _ = h.Close() }, err
	}
	stop = func() { _, _ = cluster.Close(), h.Close() }
	cfg, err := conf.Load(h.ConfDir)
	if err == nil && opts.Security != nil {
		kerberos.UserKeytab.Set(cfg, h.Settings["dfs.namenode.keytab.file"])
		if err = os.Setenv("KRB5_CONFIG", h.KDC.ConfFile); err == nil {
			cluster.CLI, err = bobbin.Kinit(h.KDC, superuser, cluster.ConfDir)
		}
	}
	if err != nil {
		return nil, stop, err
	}
	return l.beside(h, cluster, hdfsclient.New(cfg, hdfsclient.Options{})), stop, nil
}
