package migrate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
)

const (
	schedulerKey   = "yarn.resourcemanager.scheduler.class"
	capacityPrefix = "yarn.scheduler.capacity."
)

// queue is one of mapred.queue.names.
type queue struct {
	name               string
	submit, administer string // access control lists; "" if the old cluster checked none
	stopped            bool
}

func (p *Plan) queues(slots slotSizes) {
	name, class := p.take("mapred.jobtracker.taskScheduler", "mapreduce.jobtracker.taskscheduler")
	queues := p.readQueues()
	switch class[strings.LastIndex(class, ".")+1:] {
	case "FairScheduler":
		p.set(schedulerKey, "fair", "The JobTracker had the Fair scheduler.")
		p.pools(queues, slots)
	case "CapacityTaskScheduler":
		p.set(schedulerKey, "capacity", "The JobTracker had the Capacity scheduler.")
		p.capacities(queues, true)
	case "", "JobQueueTaskScheduler", "LimitTasksPerJobTaskScheduler":
		if len(queues) == 1 && queues[0] == (queue{name: "default"}) {
			p.note("The JobTracker ran jobs in order of arrival. Here they share the cluster; %s=fifo brings that order back.", schedulerKey)
			return
		}
		p.set(schedulerKey, "capacity", "It has named queues with access lists, as the JobTracker did.")
		p.capacities(queues, false)
	default:
		p.fault(name, errors.New("only the default, Fair and Capacity schedulers can be migrated"))
	}
}

func (p *Plan) readQueues() (queues []queue) {
	key, list := p.take("mapred.queue.names")
	if key == "" {
		list = "default"
	}
	checked := parsed(p, false, conf.ParseBool, "mapred.acls.enabled", "mapreduce.cluster.acls.enabled")
	// White space matters in an access list, and a blank one is nobody, so take will not do.
	acl := func(key, def string) string {
		p.consumed[key] = true
		if !checked {
			return ""
		}
		if text, isSet := p.old.Lookup(key); isSet {
			return text
		}
		return def
	}
	for _, name := range conf.SplitList(list) {
		if strings.ContainsAny(name, ". \t") || slices.ContainsFunc(queues, func(q queue) bool { return q.name == name }) {
			p.fault(key, fmt.Errorf("the queue %q is named twice, or has a dot or a space in its name: rename it", name))
		}
		prefix := "mapred.queue." + name + "."
		_, state := p.take(prefix + "state")
		queues = append(queues, queue{
			name: name, stopped: strings.EqualFold(state, "stopped"),
			submit: acl(prefix+"acl-submit-job", "*"), administer: acl(prefix+"acl-administer-jobs", ""),
		})
	}
	return queues
}

// capacities declares the queues to the Capacity scheduler. If the old scheduler was another, any queue may fill the cluster.
func (p *Plan) capacities(queues []queue, hadCapacities bool) {
	const old = "mapred.capacity-scheduler."
	var names []string
	shares, total, unset := make([]float64, len(queues)), 0.0, 0
	for i, q := range queues {
		names, shares[i] = append(names, q.name), -1
		if hadCapacities {
			shares[i] = parsed(p, -1, conf.ParseFloat, old+"queue."+q.name+".capacity", old+"queue."+q.name+".guaranteed-capacity")
		}
		if total += max(shares[i], 0); shares[i] < 0 {
			unset++
		}
	}
	if total > 100.001 || total == 0 && unset == 0 {
		p.faults = append(p.faults, fmt.Errorf("the queues' capacities in %s add up to %g, not 100", p.oldDir, total))
		return
	}
	p.set(capacityPrefix+"root.queues", strings.Join(names, ","), "Was mapred.queue.names.")
	p.set(capacityPrefix+"maximum-am-resource-percent", 0.5, "Each job now has a master, and the default of 0.1 would let few jobs run at once.")
	if jobs := parsed(p, 0, count, old+"maximum-system-jobs"); jobs > 0 {
		p.set(capacityPrefix+"maximum-applications", jobs, "Was maximum-system-jobs.")
	}
	for i, q := range queues {
		to, from := capacityPrefix+"root."+q.name+".", old+"queue."+q.name+"."
		switch {
		case shares[i] < 0:
			p.set(to+"capacity", percent((100-total)/float64(unset)), "It had none, so it gets an equal part of what is left.")
		case unset == 0 && total < 99.999:
			p.set(to+"capacity", percent(100*shares[i]/total), "Was %g, scaled so that the queues add up to 100.", shares[i])
		default:
			p.set(to+"capacity", percent(shares[i]), "As it was.")
		}
		for _, limit := range []string{"maximum-capacity", "minimum-user-limit-percent", "user-limit-factor"} {
			if value := parsed(p, -1, conf.ParseFloat, from+limit, old+"default-"+limit); value >= 0 && hadCapacities {
				p.set(to+limit, value, "As it was.")
			}
		}
		if !hadCapacities {
			p.set(to+"user-limit-factor", len(queues)+1, "One user may fill the cluster, as before.")
		}
		if q.stopped {
			p.set(to+"state", "STOPPED", "As it was.")
		}
		if q.submit != "" {
			p.set(capacityPrefix+"root.acl_submit_applications", " ", "Nobody, or else the root would let everybody into every queue.")
			p.set(to+"acl_submit_applications", q.submit, "Was acl-submit-job, in which the default is everybody.")
		}
		if q.administer != "" {
			p.set(to+"acl_administer_queue", q.administer, "Was acl-administer-jobs.")
		}
	}
}

func percent(share float64) string { return strconv.FormatFloat(share, 'f', -1, 32) }
