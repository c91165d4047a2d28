package migrate

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
)

const (
	fairPrefix = "yarn.scheduler.fair."
	fairFile   = "fair-scheduler.xml"
)

// element is any element of an allocation file.
type element struct {
	XMLName  xml.Name
	Name     string     `xml:"name,attr,omitempty"`
	Text     string     `xml:",chardata"`
	Children []*element `xml:",any"`
}

func newElement(tag, text string) *element {
	return &element{XMLName: xml.Name{Local: tag}, Text: text}
}

// fairElements gives Hadoop 1's elements their current names, and their syntax.
var fairElements = map[string]struct {
	tag   string
	check func(string) error
}{
	"weight":                           {"weight", valid(conf.ParseFloat)},
	"maxRunningJobs":                   {"maxRunningApps", valid(count)},
	"minSharePreemptionTimeout":        {"minSharePreemptionTimeout", valid(conf.ParseFloat)},
	"schedulingMode":                   {"schedulingPolicy", checkMode},
	"userMaxJobsDefault":               {"userMaxAppsDefault", valid(count)},
	"poolMaxJobsDefault":               {"poolMaxJobsDefault", valid(count)}, // queueMaxAppsDefault would limit the root too
	"defaultMinSharePreemptionTimeout": {"defaultMinSharePreemptionTimeout", valid(conf.ParseFloat)},
	"fairSharePreemptionTimeout":       {"defaultFairSharePreemptionTimeout", valid(conf.ParseFloat)},
	"defaultPoolSchedulingMode":        {"defaultQueueSchedulingPolicy", checkMode},
}

func valid[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

func checkMode(text string) error {
	if text != "fair" && text != "fifo" {
		return errors.New("want fair or fifo")
	}
	return nil
}

// pools turns the Fair scheduler's pools into queues.
func (p *Plan) pools(queues []queue, slots slotSizes) {
	name, location := p.take("mapred.fairscheduler.allocation.file")
	data, from, err := p.readOld(cmp.Or(location, fairFile))
	if err != nil && name != "" {
		p.fault(name, err)
	}
	top := newElement("allocations", "")
	if err == nil {
		err = conf.NewXMLDecoder(data).Decode(top)
		if errors.Is(err, io.EOF) || top.XMLName.Local != "allocations" {
			err = errors.New("no <allocations> element")
		}
		if err != nil {
			p.faults = append(p.faults, fmt.Errorf("%s: %w", from, err))
			return
		}
	}
	converted := p.convert(top, from, slots)
	byQueue := p.placement(converted)
	p.accessLists(converted, queues, byQueue)
	if p.files[fairFile], err = marshal(converted); err != nil {
		p.faults = append(p.faults, err)
	}
	p.note("Each pool is a queue in %s. Its minimum and maximum count %d MB and a core for a map slot, and %d MB and a core for a reduce slot.",
		fairFile, slots.mapMB, slots.reduceMB)
	if parsed(p, false, conf.ParseBool, "mapred.fairscheduler.preemption") && !parsed(p, false, conf.ParseBool, "mapred.fairscheduler.preemption.only.log") {
		p.set(fairPrefix+"preemption", true, "Was mapred.fairscheduler.preemption.")
	}
	if !parsed(p, true, conf.ParseBool, "mapred.fairscheduler.allow.undeclared.pools") {
		p.set(fairPrefix+"allow-undeclared-pools", false, "Was mapred.fairscheduler.allow.undeclared.pools.")
	}
}

// convert returns the current form of <allocations>, a <pool> or a <user>.
func (p *Plan) convert(old *element, file string, slots slotSizes) *element {
	e := &element{XMLName: xml.Name{Local: old.XMLName.Local}, Name: strings.TrimSpace(old.Name)}
	if e.XMLName.Local == "pool" {
		// A dot would nest the queue. This is how a user's name with a dot is placed.
		e.XMLName.Local, e.Name = "queue", strings.ReplaceAll(e.Name, ".", "_dot_")
	}
	counts := map[string]int{}
	for _, child := range old.Children {
		tag, text := child.XMLName.Local, strings.ToLower(strings.TrimSpace(child.Text))
		var err error
		switch current, known := fairElements[tag]; {
		case tag == "pool" || tag == "user":
			e.Children = append(e.Children, p.convert(child, file, slots))
			if strings.TrimSpace(child.Name) == "" {
				err = errors.New("it has no name")
			}
		case tag == "minMaps" || tag == "minReduces" || tag == "maxMaps" || tag == "maxReduces":
			counts[tag], err = count(text)
		case known:
			e.Children, err = append(e.Children, newElement(current.tag, text)), current.check(text)
		default:
			p.note("Dropped <%s> from %s: Hadoop 1's Fair scheduler has no such element.", tag, file)
		}
		if err != nil {
			p.faults = append(p.faults, fmt.Errorf("%s: <%s>%s</%[2]s> in <%[4]s name=%q>: %w", file, tag, text, old.XMLName.Local, old.Name, err))
		}
	}
	resources := func(maps, reduces, extraMB int) string {
		return fmt.Sprintf("%d mb,%d vcores", maps*slots.mapMB+reduces*slots.reduceMB+extraMB, maps+reduces)
	}
	if counts["minMaps"]+counts["minReduces"] > 0 {
		e.Children = append(e.Children, newElement("minResources", resources(counts["minMaps"], counts["minReduces"], 0)))
	}
	maps, limitsMaps := counts["maxMaps"]
	reduces, limitsReduces := counts["maxReduces"]
	if limitsMaps && limitsReduces {
		e.Children = append(e.Children, newElement("maxResources", resources(maps, reduces, masterMB)))
	} else if limitsMaps || limitsReduces {
		p.note("Pool %s limited only one kind of slot, so its queue has no maximum. Give it <maxResources> if it needs one.", old.Name)
	}
	return e
}

// placement keeps the way in which jobs found their pool, and reports whether that was by their queue's name.
func (p *Plan) placement(top *element) (byQueue bool) {
	_, property := p.take("mapred.fairscheduler.poolnameproperty")
	switch property {
	case "", "user.name":
	case "group.name":
		policy := newElement("queuePlacementPolicy", "")
		for _, rule := range []string{"specified", "primaryGroup", "default"} {
			policy.Children = append(policy.Children, &element{XMLName: xml.Name{Local: "rule"}, Name: rule})
		}
		top.Children = append(top.Children, policy)
		p.note("A job that names no queue goes to that of its user's primary group, as group.name did.")
	case "mapred.job.queue.name", "mapreduce.job.queuename":
		p.set(fairPrefix+"user-as-default-queue", false, "Pools were chosen by queue name, not by user.")
		return true
	default:
		p.take(property)
		p.note("Jobs chose their pool with %s, which has no effect here: they must set mapred.job.queue.name or mapred.fairscheduler.pool. "+
			"A job that sets neither goes to its user's queue.", property)
	}
	return false
}

// accessLists keeps who could submit jobs and administer them. It moves the queues beneath a root, which has lists too.
func (p *Plan) accessLists(top *element, queues []queue, byQueue bool) {
	if !slices.ContainsFunc(queues, func(q queue) bool { return q.submit != "" }) {
		return
	}
	root := &element{XMLName: xml.Name{Local: "queue"}, Name: "root"}
	access := func(e *element, q queue) {
		e.Children = append(e.Children, newElement("aclSubmitApps", q.submit), newElement("aclAdministerApps", cmp.Or(q.administer, " ")))
	}
	top.Children = slices.DeleteFunc(top.Children, func(e *element) bool {
		if e.XMLName.Local == "queue" {
			root.Children = append(root.Children, e)
		}
		return e.XMLName.Local == "queue"
	})
	top.Children = append(top.Children, root)
	// Unless pools were queues, a job in any pool had passed through the queue "default".
	anyPool := queue{submit: " "}
	for _, q := range queues {
		if q.name == "default" && !byQueue {
			anyPool = q
			continue
		}
		i := slices.IndexFunc(root.Children, func(e *element) bool { return e.Name == q.name })
		if i < 0 {
			i, root.Children = len(root.Children), append(root.Children, &element{XMLName: root.XMLName, Name: q.name})
		}
		access(root.Children[i], q)
	}
	access(root, anyPool)
	p.note("The queues' access lists are in %s. Whoever the root queue's list allows may use every queue.", fairFile)
}
