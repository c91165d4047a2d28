package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/bobbin/bobbin/internal/keys"
)

const (
	// Hadoop 1's defaults.
	defaultSlots  = 2
	defaultHeapMB = 200

	// leastTaskMB leaves room for a Streaming script, which Hadoop 1 did not count in the heap.
	leastTaskMB = 512
	masterMB    = 512
)

// slotSizes is the memory that stands for one slot of each kind, in MiB.
type slotSizes struct{ mapMB, reduceMB int }

func integer(text string) (int, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil {
		return 0, errors.New("want an integer")
	}
	return int(n), nil
}

func count(text string) (int, error) {
	n, err := integer(text)
	if n < 0 {
		return 0, errors.New("want 0 or more")
	}
	return n, err
}

var heapOption = regexp.MustCompile(`(?i)^-Xmx(\d{1,12})([kmg]?)$`)

// heapMB reads the last -Xmx among a JVM's options. It returns 0 if there is none.
func heapMB(options string) (mb int, err error) {
	for option := range strings.FieldsSeq(options) {
		if !strings.HasPrefix(option, "-Xmx") {
			continue
		}
		match := heapOption.FindStringSubmatch(option)
		if match == nil {
			return 0, fmt.Errorf("%s is not a heap size, such as -Xmx512m", option)
		}
		n, _ := strconv.Atoi(match[1])
		mb = map[string]int{"": n >> 20, "k": n >> 10, "m": n, "g": n << 10}[strings.ToLower(match[2])]
	}
	return mb, nil
}

// sizes turns slots and heaps into memory and cores.
func (p *Plan) sizes() slotSizes {
	sharedHeap := parsed(p, 0, heapMB, "mapred.child.java.opts")
	var slots, slotMB [2]int
	limited, largest := false, 0
	for i, kind := range []string{"map", "reduce"} {
		slots[i] = parsed(p, defaultSlots, count, "mapred.tasktracker."+kind+".tasks.maximum", "mapreduce.tasktracker."+kind+".tasks.maximum")
		key := "mapreduce." + kind + ".memory.mb"
		taskMB := parsed(p, -1, integer, key)
		slotMB[i] = parsed(p, -1, integer, "mapred.cluster."+kind+".memory.mb")
		largest = max(largest, parsed(p, -1, integer, "mapred.cluster.max."+kind+".memory.mb"))
		heap := parsed(p, sharedHeap, heapMB, "mapreduce."+kind+".java.opts")
		limited = limited || slotMB[i] > 0
		switch {
		case taskMB > 0:
			p.set(key, taskMB, "Was mapred.job.%s.memory.mb.", kind)
		case slotMB[i] > 0:
			taskMB = slotMB[i]
			p.set(key, taskMB, "One slot (mapred.cluster.%s.memory.mb).", kind)
		default:
			heap = cmp.Or(heap, defaultHeapMB)
			taskMB = max(leastTaskMB, heap*5/4)
			p.set(key, taskMB, "The child's heap of %d MB and a quarter more, as its JVM took; at least %d.", heap, leastTaskMB)
		}
		if slotMB[i] <= 0 {
			slotMB[i] = taskMB
		}
	}
	p.set(keys.NMMemoryMB.Name, slots[0]*slotMB[0]+slots[1]*slotMB[1]+masterMB,
		"%d map slots of %d MB, %d reduce slots of %d MB, and %d MB for a job's master. Check that each machine has it.",
		slots[0], slotMB[0], slots[1], slotMB[1], masterMB)
	p.set(keys.NMVcores.Name, max(slots[0]+slots[1], 1), "One for each slot. Maps and reducers now share them.")
	if largest > 0 {
		p.set("yarn.scheduler.maximum-allocation-mb", max(largest, masterMB), "The larger of mapred.cluster.max.{map,reduce}.memory.mb.")
	}
	if !limited {
		p.set("yarn.nodemanager.pmem-check-enabled", false,
			"The TaskTrackers did not limit memory, so scripts may rely on more than their container's. Turn it on once you know their needs.")
	}
	return slotSizes{slotMB[0], slotMB[1]}
}
