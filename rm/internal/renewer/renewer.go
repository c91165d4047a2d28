// Package renewer keeps applications' HDFS tokens alive, and cancels them in the end. Package renewal decides when.
package renewer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/core"
	"github.com/bobbin/bobbin/rm/internal/monitor"
	"github.com/bobbin/bobbin/rm/internal/renewal"
)

var logsWait = conf.Duration("yarn.log-aggregation-status.time-out.ms", 10*time.Minute, time.Millisecond,
	"How long an ended application's HDFS tokens are kept for a node that has gone silent before it has moved its logs.")

var errUnknownNameNode = errors.New("the ResourceManager renews tokens only at the NameNodes that its configuration names")

const (
	// maxHDFSTokens bounds the NameNodes that one submission has the ResourceManager call.
	maxHDFSTokens = 100
	// errandTimeout is short enough that a submitter hears why its token was refused before it gives up on the call.
	errandTimeout   = 8 * time.Second
	parallelErrands = 16
	renewalTick     = 500 * time.Millisecond
)

// Renewer is that of one term.
type Renewer struct {
	state  *monitor.Monitor
	ledger *renewal.Ledger // used under the monitor's lock, so that a hold is stored with its submission
	conf   *conf.Config
	login  *kerberos.Login // nil without Kerberos
	log    *slog.Logger
	// embedded says that the ResourceManager serves one program, and that no other will follow it.
	embedded bool
}

// New follows the monitor's Restore. login is nil without Kerberos.
func New(c *conf.Config, state *monitor.Monitor, login *kerberos.Login, embedded bool, log *slog.Logger) (r *Renewer, err error) {
	r = &Renewer{state: state, conf: c, login: login, log: log, embedded: embedded}
	state.Prepare(func(notes *core.Core) { r.ledger, err = renewal.Open(notes, logsWait.Get(c)) })
	return r, err
}

// Submit submits an application, unless one of its HDFS tokens cannot be renewed.
func (r *Renewer) Submit(ctx context.Context, s core.Submission, m *yarnpb.ApplicationSubmissionContext) error {
	leases, err := r.renewSubmitted(ctx, m.GetAmContainerSpec().GetTokens())
	r.state.Do(func(c *core.Core) {
		if _, unknown := c.Application(s.ID); unknown != nil && err != nil {
			return
		}
		// A submission may be repeated when its tokens are long gone.
		if err = c.Submit(s); err == nil && c.IsLive(s.ID) {
			r.ledger.Hold(s.ID, leases, !m.GetCancelTokensWhenComplete(), time.Now())
		}
	})
	return err
}

// renewSubmitted renews those HDFS tokens among credentials that are this ResourceManager's to renew.
func (r *Renewer) renewSubmitted(ctx context.Context, data []byte) (leases []renewal.Lease, _ error) {
	if r.login == nil {
		return nil, nil
	}
	credentials, err := token.ParseCredentials(data)
	if err != nil {
		return nil, err
	}
	for _, t := range credentials.Tokens {
		if t.Kind != token.KindHDFS {
			continue
		}
		if claims, err := token.ReadDelegation(t); err != nil {
			return nil, err
		} else if r.mustRenew(claims) {
			leases = append(leases, renewal.Lease{Token: t, MaxDate: claims.MaxDate})
		}
	}
	if len(leases) > maxHDFSTokens {
		return nil, fmt.Errorf("the application has %d HDFS tokens to renew, and the limit is %d", len(leases), maxHDFSTokens)
	}
	group, ctx := errgroup.WithContext(ctx)
	for i := range leases {
		group.Go(func() error {
			const excludeKey = "mapreduce.job.hdfs-servers.token-renewal.exclude"
			switch err := r.call(ctx, &leases[i], false); {
			case errors.Is(err, errUnknownNameNode):
				return fmt.Errorf("%w, or list the host in the application's %s", err, excludeKey)
			case err != nil:
				// It is not wrapped, since the NameNode's exception must not pass for ours.
				return fmt.Errorf("the ResourceManager failed in %s; a token's renewer must be the principal in %s, or its NameNode be listed in %s",
					err.Error(), kerberos.ResourceManager.Principal.Name, excludeKey)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return leases, nil
}

// mustRenew is false for a token with no renewer. An embedded cluster also leaves alone one that its user was given by another.
func (r *Renewer) mustRenew(claims token.Delegation) bool {
	if !r.embedded {
		return claims.Renewer != ""
	}
	user, err := r.login.User()
	return err == nil && claims.Renewer == user
}

// call cancels a token, or renews it and notes its new expiry.
func (r *Renewer) call(ctx context.Context, lease *renewal.Lease, cancel bool) (err error) {
	ctx, stop := context.WithTimeout(ctx, errandTimeout)
	defer stop()
	// An embedded cluster's owner fetched its tokens from their NameNodes, unless there is a file of others.
	ownersChoice := r.embedded && os.Getenv(token.FileVariable) == ""
	files := hdfsclient.New(r.conf, hdfsclient.Options{Login: r.login, KnownIssuersOnly: !ownersChoice})
	defer files.Close()
	var expires time.Time
	if cancel {
		err = files.CancelToken(ctx, lease.Token)
	} else {
		expires, err = files.RenewToken(ctx, lease.Token)
	}
	if errors.Is(err, hdfsclient.ErrUnknownIssuer) {
		return fmt.Errorf("%w, and %.200q is not one: put that address in its dfs.namenode.rpc-address.NAME", errUnknownNameNode, lease.Token.Service)
	}
	if err != nil || cancel {
		return err
	}
	if lease.Expires = expires; !expires.Before(lease.MaxDate) {
		r.log.Warn("an HDFS token is in the last period of its life, after which its applications cannot use HDFS",
			"namenode", lease.Token.Service, "ends", expires, "key", "dfs.namenode.delegation.token.max-lifetime")
	}
	return nil
}

// Run runs errands until ctx ends. In an embedded cluster it then cancels the tokens that are left.
func (r *Renewer) Run(ctx context.Context) {
	if r.login == nil {
		return
	}
	var errands sync.WaitGroup
	slots := make(chan struct{}, parallelErrands)
	begin := func(ctx context.Context, choose func(*core.Core) []renewal.Errand) {
		for _, errand := range monitor.Get(r.state, choose) {
			errands.Go(func() {
				slots <- struct{}{}
				defer func() { <-slots }()
				r.runErrand(ctx, errand)
			})
		}
	}
	for ticks := time.Tick(renewalTick); ctx.Err() == nil; {
		select {
		case <-ticks:
			begin(ctx, func(*core.Core) []renewal.Errand { return r.ledger.Due(time.Now()) })
		case <-ctx.Done():
		}
	}
	errands.Wait()
	if r.embedded {
		begin(context.WithoutCancel(ctx), func(*core.Core) []renewal.Errand { return r.ledger.Surrender() })
		errands.Wait()
	}
}

func (r *Renewer) runErrand(ctx context.Context, errand renewal.Errand) {
	err := r.call(ctx, &errand.Lease, errand.Cancel)
	log, result := r.log.With("namenode", errand.Token.Service), renewal.Failed
	switch invalid := errors.Is(err, hdfsclient.ErrInvalidToken); {
	case errand.Cancel && (err == nil || invalid):
		result = renewal.Succeeded
		log.Info("cancelled an HDFS token")
	case err == nil:
		result = renewal.Succeeded
		log.Info("renewed an HDFS token", "applications", errand.Holders, "until", errand.Expires)
	case invalid:
		result = renewal.Invalid
		log.Warn("an HDFS token has ended, so its applications cannot use HDFS", "applications", errand.Holders, "error", err)
	case ctx.Err() != nil:
	case errand.Cancel:
		log.Warn("cannot cancel an HDFS token", "error", err)
	default:
		log.Warn("cannot renew an HDFS token, and will keep trying", "applications", errand.Holders, "error", err)
	}
	r.state.Do(func(*core.Core) { r.ledger.Done(errand, result, time.Now()) })
}
