package sched

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
)

// twoQueues gives each user half of the cluster, and lets either borrow the rest.
const twoQueues = `root.queues=ann,bob  queue-mappings=u:%user:%user
	root.ann.capacity=50  root.bob.capacity=50  root.ann.user-limit-factor=2  root.bob.user-limit-factor=2 `

func TestASmallJobStartsWithinTwoTasksOfALongOne(t *testing.T) {
	for name, settings := range map[string]hadoop.Settings{
		"capacity, two queues": capacity(twoQueues).settings(),
		"capacity, one queue": capacity(everyMaster +
			"root.queues=default  root.default.capacity=100  root.default.minimum-user-limit-percent=50").settings(),
		"fair": {schedulerClass: "fair"},
	} {
		t.Run(name, func(t *testing.T) {
			c := startCluster(t, 3, settings)
			long := startGated(t, as(t, c, "ann"), 10*workers)
			long.awaitRunning(workers)

			// One task's time passes whenever the small job says that it waits.
			small := startGated(t, as(t, c, "bob"), 1)
			for tasks, said := 0, 0; ; tasks++ {
				eventually(t, "the small job runs or waits", func() bool { return len(small.running()) > 0 || len(small.reasons()) > said })
				if len(small.running()) > 0 {
					break
				}
				require.Less(t, tasks, 2, "still waiting after two tasks' time: %q", small.reasons())
				said = len(small.reasons())
				long.awaitRunning(workers - tasks) // a map that is not yet at the gate may be the one whose worker is wanted back
				long.endMaps()
			}
			finished, _ := long.counts()
			t.Logf("%d tasks of the long job finished meanwhile; %q", finished, small.reasons())
			assert.Positive(t, finished, "the cluster was full")
			assert.LessOrEqual(t, finished, 2*workers)

			small.finish()
			assert.EqualValues(t, 10*workers, long.finish().Counter("Launched map tasks"), "no work is lost")
		})
	}
}

func TestPreemptionKillsWhatIsNotHandedBack(t *testing.T) {
	allocations := t.TempDir()
	underFair := fair(`
		<defaultFairSharePreemptionTimeout>0</defaultFairSharePreemptionTimeout>
		<defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold>`).write(t, allocations)
	for name, settings := range map[string]hadoop.Settings{
		"capacity": capacity(twoQueues).settings().With(hadoop.Settings{
			"yarn.resourcemanager.scheduler.monitor.enable":                         "true",
			"yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill": "300",
		}),
		"fair": underFair.With(hadoop.Settings{
			"yarn.scheduler.fair.allocation.file":    allocations + "/fair-scheduler.xml",
			"yarn.scheduler.fair.preemption":         "true",
			"yarn.scheduler.fair.waitTimeBeforeKill": "300",
		}),
	} {
		t.Run(name, func(t *testing.T) {
			c := startCluster(t, 3, settings)
			long := startGated(t, as(t, c, "ann"), workers)
			long.awaitRunning(workers)

			startGated(t, as(t, c, "bob"), 1).finish()
			long.awaitRunning(workers)
			_, killed := long.counts()
			assert.Equal(t, 2, killed, "one for the small job's master and one for its map")

			out := long.finish()
			assert.EqualValues(t, killed, out.Counter("Killed map tasks"))
			assert.Zero(t, out.Counter("Failed map tasks"))
		})
	}
}

// A masters' share that is smaller than one master admits one, and tells the next why it waits.
func TestOneMasterIsAlwaysAdmitted(t *testing.T) {
	c := startCluster(t, 1, capacity("root.queues=default  root.default.capacity=100  maximum-am-resource-percent=0.1").settings(),
		hadoop.Settings{"yarn.nodemanager.resource.memory-mb": "8192", "yarn.app.mapreduce.am.resource.mb": "2048"})
	ann := as(t, c, "ann")
	first := startGated(t, ann, 1)
	first.awaitRunning(1)

	second := startCommand(t, ann, "sleep", "-m", "1", "-r", "0", "-mt", "0")
	reason := second.awaitReason()
	assert.Regexp(t, `hold 2048 MB.*share is 896 MB`, reason)
	assert.Contains(t, reason, "maximum-am-resource-percent")

	first.finish()
	second.succeed()
}
