package nm

import (
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/checkup"
	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/release"
	"github.com/bobbin/bobbin/nm/internal/disks"
)

const trialTimeout = 3 * time.Second

// forManager admits only a token for no application, which the ResourceManager gives to nobody.
func (n *NodeManager) forManager(h httpd.Handler) httpd.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if claims, err := n.applicationOf(httpd.CallerOf(r.Context()).Bearer); err != nil || claims.Attempt != (ids.AppAttempt{}) {
			return httpd.Errorf(http.StatusForbidden, "this is for the ResourceManager: run 'bobbin doctor'")
		}
		return h(w, r)
	}
}

func (n *NodeManager) serveVitals(w http.ResponseWriter, r *http.Request) error {
	vitals := checkup.Vitals{Version: release.Version(), Ports: n.ports}
	n.health.CheckDisks()
	for _, set := range []*disks.Set{n.localDirs, n.logDirs} {
		_, faults := set.Health()
		vitals.DiskFaults = append(vitals.DiskFaults, faults...)
	}
	if _, err := n.accounts.RightsOf(r.Context(), httpd.CallerOf(r.Context()).User); err != nil {
		vitals.Refusal = err.Error()
	}
	vitals.Time = time.Now()
	return httpd.WriteJSON(w, r, vitals)
}

func (n *NodeManager) serveTrials(w http.ResponseWriter, r *http.Request) error {
	var trials []checkup.Trial
	if err := httpd.ReadJSON(r, &trials); err != nil {
		return err
	}
	var dialing sync.WaitGroup
	for i, trial := range trials {
		dialing.Go(func() {
			conn, err := (&net.Dialer{Timeout: trialTimeout}).DialContext(r.Context(), "tcp", trial.Address)
			if err != nil {
				trials[i].Error = err.Error()
				return
			}
			_ = conn.Close()
		})
	}
	dialing.Wait()
	return httpd.WriteJSON(w, r, trials)
}
