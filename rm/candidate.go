package rm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/rm/internal/store"
	"github.com/bobbin/bobbin/rm/internal/web"
)

// candidate is one of several ResourceManagers. It is a standby between its terms.
type candidate struct {
	opts     Options
	settings settings
	id       string
	place    store.Place
}

// ownID says which of a cluster's ResourceManagers this is. It is empty if there is no failover.
func ownID(ctx context.Context, c *conf.Config) (string, error) {
	if !keys.RMHighAvailability.Get(c) {
		return "", nil
	}
	all := keys.RMIDs(c)
	if len(all) < 2 {
		return "", c.Invalid(keys.RMIDList.Name, fmt.Errorf("%s is true, so it must name at least two ResourceManagers", keys.RMHighAvailability.Name))
	}
	var local []string
	for _, id := range all {
		host, _, _ := net.SplitHostPort(keys.RMAddress.Get(keys.OfRM(c, id)))
		if host == "" || net.ParseIP(host).IsUnspecified() {
			return "", fmt.Errorf("%s names %s, whose host is not known: set %s.%[2]s", keys.RMIDList.Name, id, keys.RMHostname.Name)
		}
		if !keys.RMID.IsSet(c) && isLocal(ctx, host) {
			local = append(local, id)
		}
	}
	switch id := keys.RMID.Get(c); {
	case slices.Contains(all, id):
		return id, nil
	case id != "":
		return "", c.Invalid(keys.RMID.Name, fmt.Errorf("it is not in %s", keys.RMIDList.Name))
	case len(local) != 1:
		return "", fmt.Errorf("%d of the ResourceManagers in %s have their address on this machine: say which this is with -D %s=ID",
			len(local), keys.RMIDList.Name, keys.RMID.Name)
	}
	return local[0], nil
}

func isLocal(ctx context.Context, host string) bool {
	p, err := bind(ctx, net.JoinHostPort(host, "0"), "")
	return err == nil && p.Close() == nil
}

// start finds now the faults that would otherwise show only in a failover.
func (c *candidate) start(ctx context.Context) (Addresses, func(context.Context) error, error) {
	if c.place == nil {
		return Addresses{}, nil, fmt.Errorf("only `bobbin rm` can fail over: unset %s", keys.RMHighAvailability.Name)
	}
	ports, err := listen(ctx, keys.OfRM(c.opts.Conf, c.id), c.opts.withWeb(keys.RMAddress, keys.RMSchedulerAddress, keys.RMTrackerAddress)...)
	if err != nil {
		return Addresses{}, nil, err
	}
	for _, p := range ports {
		p.Close()
	}
	standby, err := c.standBy(ctx)
	return addressesOf(ports), func(ctx context.Context) error { return c.run(ctx, standby) }, err
}

// run takes a term whenever the store is free, until ctx ends.
func (c *candidate) run(ctx context.Context, standby []io.Closer) error {
	for {
		held, err := c.place.Acquire(ctx)
		for _, server := range standby {
			server.Close()
		}
		if err == nil {
			err = c.serveTerm(ctx, held)
		}
		if ctx.Err() != nil {
			return nil
		}
		if err == nil {
			standby, err = c.standBy(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// serveTerm returns an error only if another term would fail too.
func (c *candidate) serveTerm(ctx context.Context, held store.Store) error {
	if err := c.reload(); err != nil {
		c.opts.Log.Error("the configuration has a fault, so it stays as it was last read", "error", err)
	}
	own := c.opts
	own.Conf = keys.OfRM(own.Conf, c.id)
	t, err := activate(ctx, own, c.settings, held)
	if err != nil {
		if !held.Held() {
			c.opts.Log.Warn("could not become active", "error", err)
			err = nil
		}
		return errors.Join(err, held.Close())
	}
	c.opts.Log.Info("this ResourceManager is active", "id", c.id)
	if err := t.run(ctx); err != nil {
		c.opts.Log.Warn("this ResourceManager is active no longer", "id", c.id, "reason", err)
	}
	return nil
}

// reload reads the files again, since an operator may have changed and refreshed them under another's term.
func (c *candidate) reload() error {
	fresh, err := c.opts.Conf.Reload()
	if err != nil {
		return err
	}
	s, err := readSettings(fresh)
	if err == nil {
		c.opts.Conf, c.settings = fresh, s
	}
	return err
}

// standBy serves what a standby does. As Hadoop's, it does not listen for clients and masters, who take that as their cue to try another.
func (c *candidate) standBy(ctx context.Context) ([]io.Closer, error) {
	ports, err := listen(ctx, keys.OfRM(c.opts.Conf, c.id), c.opts.withWeb(keys.RMTrackerAddress)...)
	if err != nil {
		return nil, err
	}
	c.opts.Log.Info("this ResourceManager is a standby", "id", c.id)
	servers := []io.Closer{refuseTracker(ports[0], c.opts.self.NodePort(c.opts.Log))}
	if c.opts.Web != nil {
		servers = append(servers, web.ServeStandby(ports[1], ports[1].address, c.opts.forWeb()))
	}
	return servers, nil
}
