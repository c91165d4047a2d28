// Package jobclient follows and kills a submitted job, for its owner.
//
// The ResourceManager says where the job's master is. Progress and the outcome
// come straight from that master; once it has gone, the outcome comes from the
// job's journal, and failing that from the ResourceManager.
package jobclient

import (
	"context"
	"crypto/rand"
	"net"
	"strconv"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/thrift/jobapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/mrappmaster/journal"
	"github.com/bobbin/bobbin/rm/client"
)

// KeyName names the job's key among the secrets that its master is launched with.
const KeyName = jobapi.KeyName

// callTimeout is how long a master has to answer.
const callTimeout = 5 * time.Second

// NewKey returns a key for a new job.
func NewKey() []byte { return []byte(rand.Text()) }

// Job says how to reach a job.
type Job struct {
	ID  ids.Job
	RM  *client.Client
	FS  *hdfsclient.Client
	Dir hdfsclient.Path // the job's directory
	// Key may be nil. [Follow] then reads it from Dir, once a master has left it there.
	Key []byte
}

// Journal locates the job's journal.
func (j Job) Journal() journal.Journal { return journal.Journal{FS: j.FS, Dir: j.Dir} }

// masterAddress returns where an application's master listens, or "" if none does.
func masterAddress(report client.Report) string {
	if report.State != client.Running || report.Port <= 0 {
		return ""
	}
	return net.JoinHostPort(report.Host, strconv.Itoa(report.Port))
}

func (j Job) dial(address string) *thriftrpc.Client {
	return thriftrpc.NewClient(thriftrpc.ClientOptions{Addr: address, Identity: jobapi.Identity, Key: j.Key, Service: jobapi.Service})
}

// Kill begins to kill a job; Follow tells when it has ended. The master removes
// the job's temporary output, and lets a commit that has begun run to its end.
// If no master answers, the ResourceManager kills the job and that output stays.
func Kill(ctx context.Context, job Job) error {
	report, err := job.RM.Report(ctx, job.ID.App())
	if err != nil || report.State.Final() {
		return err
	}
	if job.askToKill(ctx, report) == nil {
		return nil
	}
	return job.RM.Kill(ctx, job.ID.App(), "") // it records who asked, who need not be the owner
}

func (j Job) askToKill(ctx context.Context, report client.Report) error {
	return j.callMaster(ctx, report, func(ctx context.Context, master *jobapi.JobClient) error { return master.Kill(ctx) })
}
