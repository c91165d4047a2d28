package cluster

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/mapreduce/internal/commit"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

// abandonTimeout bounds the wait for a file system that a killed program wrote to.
const abandonTimeout = 5 * time.Second

// AwaitSweep waits until an embedded cluster has cleared up after the programs that were killed before it.
func (c *Cluster) AwaitSweep() { c.sweeping.Wait() }

// abandonJobs removes the output of the jobs that were running in a killed program's embedded cluster.
// What it cannot remove has no _SUCCESS, and a job that would write there says so.
func abandonJobs(scratchDir string, own *conf.Config) {
	ctx, cancel := context.WithTimeout(context.Background(), abandonTimeout)
	defer cancel()
	staging := filepath.Join(scratchDir, "staging")
	confs, _ := fs.Glob(os.DirFS(staging), "*/.bobbin/jobs/*/job.xml")
	for _, name := range confs {
		cfg, dir := conf.New(), hdfsclient.LocalPath(filepath.Join(staging, name)).Dir()
		if cfg.ReadFile(filepath.Join(staging, name)) != nil {
			continue // it was never submitted
		}
		kerberos.UserKeytab.Set(cfg, kerberos.UserKeytab.Get(own)) // a job's settings name no login
		kerberos.UserPrincipal.Set(cfg, kerberos.UserPrincipal.Get(own))
		user := dir.Dir().Dir().Dir().Base()
		files := hdfsclient.New(cfg, hdfsclient.Options{User: user})
		_, unfinished := journal.Journal{FS: files, Dir: dir}.Summary(ctx)
		if output, err := commit.OutputOf(cfg, dir); err == nil && unfinished != nil {
			_ = output.Abandon(ctx, files)
		}
		_ = files.Close()
	}
}
