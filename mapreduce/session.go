package mapreduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/cluster"
	"github.com/bobbin/bobbin/mapreduce/internal/progress"
	"github.com/bobbin/bobbin/mapreduce/internal/submit"
	"github.com/bobbin/bobbin/rm/client"
)

// Session runs jobs on one cluster, one after another or side by side.
type Session struct {
	conf      *conf.Config
	submitter submit.Submitter
	embedded  *cluster.Cluster // nil if the cluster is someone else's
	where     string
	progress  io.Writer
	dryRun    bool
	detach    bool
	report    *report // nil if none is wanted
	log       *slog.Logger

	told    sync.Map // the unused settings that the user has heard of
	tidying sync.WaitGroup
	alive   context.Context // ends at Close
	end     context.CancelFunc
}

// Connect opens a session on the configured cluster. If there is none, it
// starts an embedded one, which lasts until [Session.Close].
func Connect(ctx context.Context, options Options) (*Session, error) {
	if err := checkInit(); err != nil {
		return nil, err
	}
	if options.Detach && options.Report != "" {
		return nil, errors.New("--report must wait for the job's end, which --detach does not: give it to `bobbin job -follow`")
	}
	cfg, err := options.Load()
	if err != nil {
		return nil, err
	}
	s := &Session{conf: cfg, dryRun: options.DryRun, detach: options.Detach, progress: progress.Share(cmp.Or[io.Writer](options.Progress, os.Stderr))}
	if s.report, err = newReport(options.Report); err != nil {
		return nil, err
	}
	s.alive, s.end = context.WithCancel(context.WithoutCancel(ctx))
	s.log = slog.New(slog.NewTextHandler(s.progress, &slog.HandlerOptions{Level: slog.LevelWarn}))
	if err := s.open(ctx, options.RM == Embedded || !keys.NamesRM(cfg)); err != nil {
		return nil, errors.Join(blameContext(ctx, err), s.Close())
	}
	return s, nil
}

func (s *Session) open(ctx context.Context, embed bool) (err error) {
	if s.submitter.Binary, err = submit.OpenBinary(s.conf); err != nil {
		return err
	}
	options := client.Options{User: hdfsclient.CurrentUser()}
	s.where = "the cluster at " + strings.Join(keys.RMAddresses(s.conf, keys.RMAddress), " or ")
	if embed {
		if s.embedded, err = cluster.StartEmbedded(ctx, s.conf, s.log); err != nil {
			return err
		}
		s.conf, s.where, options.Token = s.embedded.Conf(), "an embedded cluster", new(s.embedded.Token())
	}
	if s.submitter.RM, err = client.New(s.conf, options); err != nil {
		return err
	}
	user := s.submitter.RM.User()
	s.submitter.FS = hdfsclient.New(s.conf, hdfsclient.Options{User: user})
	return s.checkUser(user)
}

// checkUser refuses to run jobs as the owner of the cluster's token, if HDFS is to take the user for someone else.
func (s *Session) checkUser(owner string) error {
	source, named := "HADOOP_USER_NAME", os.Getenv("HADOOP_USER_NAME")
	if kerberos.Enabled(s.conf) { // which, as in Hadoop, ignores that variable
		source = "the user of the Kerberos ticket"
		named, _ = kerberos.UserLogin(s.conf).User() // whoever needs a missing ticket says so
	}
	if named == "" || named == owner {
		return nil
	}
	return fmt.Errorf("%s is %s, but the token for the cluster is %s's: "+
		"make one with `bobbin token create --user %[2]s --out FILE`, and pass -D %[4]s=FILE", source, named, owner, keys.TokenFile.Name)
}

// FS returns the file systems, as the session's jobs see them.
func (s *Session) FS() *hdfsclient.Client { return s.submitter.FS }

// Setting returns the value that the site files or the command line give a key.
func (s *Session) Setting(key string) (value string, set bool) { return s.conf.Lookup(key) }

// Close ends the session, and with it any embedded cluster. No Run may be in progress.
func (s *Session) Close() error {
	s.end() // a later job takes up an expiry that this cuts short
	s.tidying.Wait()
	errs := []error{s.closeReport()}
	if s.submitter.RM != nil {
		errs = append(errs, s.submitter.RM.Close())
	}
	if s.submitter.FS != nil {
		errs = append(errs, s.submitter.FS.Close())
	}
	if s.submitter.Binary != nil {
		errs = append(errs, s.submitter.Binary.Close())
	}
	if s.embedded != nil {
		errs = append(errs, s.embedded.Close())
	}
	return errors.Join(errs...)
}
