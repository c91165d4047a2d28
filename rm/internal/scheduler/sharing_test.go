package scheduler

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/rm/internal/resource"
)

const (
	twoQueues = " root.queues=a,b root.a.capacity=25 root.b.capacity=75 user-limit-factor=-1 "
	preempt   = " yarn.resourcemanager.scheduler.monitor.enable=true "
)

// TestShares has 40 slots. Each application, written user@queue, wants them all.
// They must reach the same shares whether they start together or one after another.
func TestShares(t *testing.T) {
	for name, test := range map[string]struct {
		settings, apps string
		held           []int
	}{
		"no file, one user":    {"", "u@default", []int{40}},
		"no file, two users":   {"", "u@default v@default", []int{20, 20}},
		"fifo":                 {"yarn.resourcemanager.scheduler.class=fifo", "u@default v@default", []int{40, 0}},
		"percentages":          {twoQueues, "u@a u@b", []int{10, 30}},
		"idle room is lent":    {twoQueues, "u@a", []int{40}},
		"maximum":              {twoQueues + "root.a.maximum-capacity=50", "u@a", []int{20}},
		"user limit factor":    {twoQueues + "root.a.user-limit-factor=2", "u@a", []int{21}},
		"least user limit":     {twoQueues + "root.a.minimum-user-limit-percent=25", "u@a v@a", []int{20, 20}},
		"weights":              {"root.queues=a,b root.a.capacity=1w root.b.capacity=3w user-limit-factor=-1", "u@a u@b", []int{10, 30}},
		"amounts are shrunk":   {"root.queues=a,b root.a.capacity=[memory=40Gi,vcores=1] root.b.capacity=[memory=122880]", "u@a u@b", []int{10, 30}},
		"a parent's maximum":   {twoQueues + "root.a.maximum-capacity=50 root.a.queues=x,y root.a.x.capacity=80 root.a.y.capacity=20", "u@a.x u@a.y", []int{16, 4}},
		"queue priority":       {twoQueues + "root.ordering-policy=priority-utilization root.queues=a,b,c root.b.capacity=25 root.c.capacity=50 root.b.priority=1", "u@a u@b", []int{10, 30}},
		"created queues":       {"root.queues=a root.a.capacity=1w root.a.auto-queue-creation-v2.enabled=true", "u@a.u v@a.v", []int{20, 20}},
		"fair, no file":        {"yarn.resourcemanager.scheduler.class=fair", "u@u u@u v@v", []int{10, 10, 20}},
		"fair weights":         {fairSettings(t, `<pool name="a"><weight>3</weight></pool>`), "u@a u@b", []int{30, 10}},
		"fair minimum":         {fairSettings(t, `<queue name="b"><minResources>32768 mb, 0 vcores</minResources></queue>`), "u@a u@b", []int{8, 32}},
		"fair maximum":         {fairSettings(t, `<queue name="a"><maxResources>vcores=5</maxResources></queue>`), "u@a u@b", []int{5, 35}},
		"fair running limits":  {fairSettings(t, `<userMaxAppsDefault>1</userMaxAppsDefault><queue name="b"><maxRunningApps>1</maxRunningApps></queue>`), "u@a u@c v@b w@b", []int{20, 0, 20, 0}},
		"a limit on each pool": {fairSettings(t, `<poolMaxJobsDefault>1</poolMaxJobsDefault><pool name="a"/>`), "u@a v@a u@b v@b", []int{20, 0, 20, 0}},
		"fair with fifo queue": {fairSettings(t, `<queue name="a"><schedulingPolicy>fifo</schedulingPolicy></queue>`), "u@a v@a w@b", []int{20, 0, 20}},
	} {
		for _, together := range []bool{true, false} {
			t.Run(fmt.Sprint(name, "/together=", together), func(t *testing.T) {
				r := newRig(t, test.settings, 10, 4)
				for app := range strings.FieldsSeq(test.apps) {
					user, queue, _ := strings.Cut(app, "@")
					r.Cooperate(attempt(r.submit(user, queue, 100)))
					if !together {
						r.handBack(t)
					}
				}
				returned := r.handBack(t)
				leeway := float64(strings.Count(test.settings, "minimum-user-limit")) // the container that crosses a user's limit may stay
				assert.InDeltaSlice(t, test.held, r.held(), leeway)
				assert.False(t, together && returned > 0, "a steady state is left alone")
			})
		}
	}
}

func TestDominantResourceFairness(t *testing.T) {
	r := newRig(t, fairSettings(t, "<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>"), 0, 0)
	r.SetNode(Node{ID: NodeID{"h", 1}, Capacity: size(18<<10, 9), Usable: true})
	r.Ask(attempt(r.submit("u", "a", 0)), []Request{{Place: Anywhere, Size: size(4<<10, 1), Count: 9}})
	r.Ask(attempt(r.submit("u", "b", 0)), []Request{{Place: Anywhere, Size: size(1<<10, 3), Count: 9}})
	r.pass(0)
	assert.Equal(t, []int{3, 2}, r.held())
}

func TestAnIdleQueueAdmitsOneMaster(t *testing.T) {
	r := newRig(t, "root.queues=default root.default.capacity=100", 1, 8)
	first, second := r.submitMaster("u", "default", size(2048, 1)), r.submitMaster("u", "default", size(2048, 1))
	r.pass(0)
	assert.Equal(t, []int{1, 0}, r.held())
	assert.Equal(t, Reason{
		Cause: MastersShare, Setting: "yarn.scheduler.capacity.root.default.maximum-am-resource-percent",
		Detail: "other masters in queue root.default hold 2048 MB and 1 vcore, and the masters' share is 896 MB and 1 vcore",
	}, r.why(second))
	r.Remove(attempt(first))
	r.pass(0)
	assert.Equal(t, 1, r.held()[1])
}

func TestLimitsAreExplainedAndBoundHeadroom(t *testing.T) {
	for cause, test := range map[Cause]struct{ settings, setting, detail string }{
		QueueMaximum:      {"root.a.maximum-capacity=50", "root.a.maximum-capacity", "queue root.a holds 4096 MB and 4 vcores, and its maximum is 4096 MB and 4 vcores"},
		UserLimit:         {"root.a.user-limit-factor=1", "root.a.user-limit-factor", "u holds 3072 MB and 3 vcores in queue root.a, over the user limit of 2048 MB and 2 vcores"},
		QueueRunningLimit: {"root.max-parallel-apps=1", "root.max-parallel-apps", "queue root runs 1 of the 1 applications that it may"},
		UserRunningLimit:  {"user.u.max-parallel-apps=1", "user.u.max-parallel-apps", "u runs 1 of the 1 applications that one user may"},
	} {
		r := newRig(t, twoQueues+test.settings, 2, 4)
		r.submit("u", "a", 1)
		app := r.submit("u", "a", 7)
		r.pass(0)
		assert.Equal(t, Reason{Cause: cause, Setting: "yarn.scheduler.capacity." + test.setting, Detail: test.detail}, r.why(app))
		assert.Zero(t, r.Headroom(attempt(app)), cause)
	}
}

func TestApplicationLimits(t *testing.T) {
	r := newRig(t, twoQueues+"maximum-applications=8 root.b.user-limit-factor=1 root.b.minimum-user-limit-percent=50", 1, 4)
	fill := func(user, queue string) (n int, err error) {
		for r.pass(0); ; n++ {
			if err := r.CheckEntry("root."+queue, user); err != nil {
				return n, err
			}
			r.submit(user, queue, 0)
		}
	}
	for _, step := range []struct {
		user, queue, why string
		fit              int
	}{{"u", "a", "root.a.maximum-applications", 2}, {"u", "b", "allow one user", 3}, {"v", "b", "the cluster has 8", 3}} {
		n, err := fill(step.user, step.queue)
		assert.Equal(t, step.fit, n)
		assert.ErrorContains(t, err, step.why)
	}
}

func TestOnlyCooperativeMastersAreAskedUnlessContainersWillBeKilled(t *testing.T) {
	r := newRig(t, twoQueues, 1, 4)
	r.submit("u", "a", 9)
	r.pass(0)
	r.Cooperate(attempt(r.submit("u", "b", 9)))
	assert.Zero(t, r.handBack(t))
	assert.Zero(t, r.Wake())
}

func TestPreemption(t *testing.T) {
	fair := func(queue string) string {
		return fairSettings(t, queue) + "yarn.scheduler.fair.preemption=true"
	}
	for name, test := range map[string]struct {
		settings string
		after    time.Duration
		killed   int
	}{
		"capacity":         {twoQueues + preempt, 0, 6},
		"a protected one":  {twoQueues + preempt + "root.a.disable_preemption=true", 0, 0},
		"off":              {twoQueues, 0, 0},
		"fair, no timeout": {fair(""), 0, 0},
		"half fair share":  {fair(`<defaultFairSharePreemptionTimeout>5</defaultFairSharePreemptionTimeout>`), 5 * time.Second, 2},
		"minimum share":    {fair(`<queue name="b"><minResources>5120mb,0vcores</minResources><minSharePreemptionTimeout>2</minSharePreemptionTimeout></queue>`), 2 * time.Second, 5},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, test.settings, 2, 4)
			holder := attempt(r.submitMaster("u", "a", slot))
			r.pass(0)
			r.Ask(holder, []Request{want(Anywhere, 99)})
			r.pass(0)
			r.submit("v", "b", 99)
			r.pass(time.Second)
			if test.after > 0 {
				_, doomed := r.Recalls(holder)
				assert.Empty(t, doomed)
				assert.Equal(t, r.clock.Add(test.after), r.Wake())
				r.pass(test.after)
			}
			_, doomed := r.Recalls(holder)
			require.Equal(t, []int64{3, 4, 5, 6, 7, 8}[6-test.killed:], append([]int64{}, doomed...), "the newest go, and not the master")
			if test.killed == 0 {
				return
			}
			assert.Empty(t, r.overdue)
			assert.Equal(t, r.clock.Add(15*time.Second), r.Wake())
			r.pass(15 * time.Second)
			for _, g := range r.overdue {
				r.release(g)
			}
			r.pass(time.Hour)
			assert.Equal(t, []int{8 - test.killed, test.killed}, r.held())
			assert.Empty(t, r.claimants[holder].recalled)
		})
	}
}

func TestMastersArePreemptedLast(t *testing.T) {
	r := newRig(t, twoQueues+preempt+"maximum-am-resource-percent=1", 1, 4)
	for range 3 {
		r.submitMaster("u", "a", slot)
	}
	r.pass(0)
	r.Ask(attempt(1), []Request{want(Anywhere, 1)})
	r.pass(0)
	owed := attempt(r.submit("v", "b", 1))
	r.pass(time.Second)
	r.pass(time.Minute)
	require.Len(t, r.overdue, 1)
	assert.False(t, r.overdue[0].Master)

	r.Ask(owed, []Request{want(Anywhere, 2)})
	r.pass(time.Second)
	r.pass(time.Minute)
	require.Len(t, r.overdue, 2)
	assert.True(t, r.overdue[1].Master)
}

func TestPreemptionClearsOneNodeForALargeContainer(t *testing.T) {
	r := newRig(t, twoQueues+preempt, 3, 4)
	r.submit("u", "a", 99)
	r.pass(0)
	r.Ask(attempt(r.submit("v", "b", 0)), []Request{{Place: Anywhere, Size: slot.Times(3), Count: 2}})
	r.pass(time.Second)
	r.pass(15 * time.Second)
	require.Len(t, r.overdue, 6)
	for _, g := range r.overdue {
		r.release(g)
	}
	assert.Equal(t, []int{6, 2}, r.held())
}

func TestAReservationServesALargeContainerOrLapses(t *testing.T) {
	r := newRig(t, twoQueues, 1, 4)
	small := r.submit("u", "a", 99)
	r.pass(0)
	large := r.submit("v", "b", 0)
	r.Ask(attempt(large), []Request{{Place: Anywhere, Size: slot.Times(3), Count: 1}})
	r.release(r.out[0])
	assert.Equal(t, []int{3, 0}, r.held())
	assert.Contains(t, r.why(small).Detail, "h0:1, with 1024 MB and 1 vcore free, is reserved for 3072 MB and 3 vcores of application_1_0002")
	assert.EqualValues(t, 1, r.Queues().Below[1].ReservedContainers)

	assert.Equal(t, r.clock.Add(firstPatience), r.Wake())
	r.pass(firstPatience)
	assert.Equal(t, []int{4, 0}, r.held(), "the containers there may have been waiting for this one")

	r.pass(time.Second)
	r.release(r.out[0])
	r.pass(firstPatience)
	r.release(r.out[0])
	r.release(r.out[0])
	assert.Equal(t, []int{1, 1}, r.held())
}

func TestAMasterThatNeedsNoCoreDoesNotCauseAReservation(t *testing.T) {
	r := newRig(t, "yarn.resourcemanager.scheduler.class=fifo", 0, 0)
	r.SetNode(Node{ID: NodeID{"h", 1}, Capacity: size(8192, 2), Usable: true})
	r.submit("u", "default", 9)
	r.submitMaster("v", "default", size(256, 0))
	r.pass(0)
	assert.Equal(t, []int{2, 1}, r.held())
}

func TestTheWaitForLocalityIsBounded(t *testing.T) {
	r := newRig(t, "bobbin.scheduler.locality-wait=1s", 0, 0)
	for _, host := range []string{"a1", "a2", "b1"} {
		r.SetNode(Node{ID: NodeID{host, 1}, Rack: "/" + host[:1], Capacity: slot, Usable: true})
	}
	app := r.submit("u", "default", 3)
	r.Ask(attempt(app), []Request{want("a1", 3), want("/a", 3)})
	r.pass(0)
	assert.Equal(t, Locality, r.why(app).Cause)
	for _, hosts := range [][]string{{"a1"}, {"a1", "a2"}} {
		assert.Equal(t, hosts, hostsOf(r.out))
		assert.Equal(t, r.clock.Add(time.Second), r.Wake())
		r.pass(time.Second)
	}
	assert.Len(t, r.out, 3)

	r.release(r.out[2])
	r.Ask(attempt(r.submit("u", "default", 1)), []Request{want("c1", 1), want("/c", 1)})
	r.pass(0)
	assert.Equal(t, []int{2, 1}, r.held(), "nobody waits for a host that has no node")
}

func TestMovingAndPriority(t *testing.T) {
	r := newRig(t, twoQueues+"root.a.maximum-capacity=25", 2, 4)
	first, second := attempt(r.submit("u", "a", 99)), attempt(r.submit("u", "b", 0))
	r.pass(0)
	require.NoError(t, r.Move(first, "root.b"))
	r.Cooperate(first)
	r.pass(0)
	assert.Equal(t, []int64{0, 8}, []int64{r.Queues().Below[0].Containers, r.Queues().Below[1].Containers})

	r.Ask(second, []Request{want(Anywhere, 3)})
	assert.Zero(t, r.handBack(t))
	r.SetPriority(second, 1)
	assert.Equal(t, 3, r.handBack(t))

	r.Ask(first, []Request{want(Anywhere, 0)})
	require.NoError(t, r.Move(first, "root.a"))
	r.handBack(t)
	assert.Equal(t, []int{2, 3}, r.held(), "what is over the new queue's maximum goes back")
}

func TestANewPlanIsAppliedWholeOrNotAtAll(t *testing.T) {
	r := newRig(t, twoQueues+"root.a.maximum-capacity=25", 2, 4)
	r.submit("u", "a", 99)
	r.pass(0)
	before := r.Queues()
	assert.ErrorContains(t, r.SetPlan(readPlan(t, "root.queues=b root.b.capacity=100")), "root.a has applications")
	r.pass(0)
	assert.Equal(t, before, r.Queues())

	require.NoError(t, r.SetPlan(readPlan(t, "root.queues=c,a root.a.capacity=50 root.c.capacity=50 root.a.maximum-capacity=50")))
	r.pass(0)
	assert.Equal(t, []int{4}, r.held())
	assert.True(t, slices.EqualFunc(r.Queues().Below, []string{"root.c", "root.a"}, func(q QueueInfo, path string) bool { return q.Path == path }))
}

// BenchmarkGrant frees one container of a full cluster and grants the next, rounds of recalls included.
func BenchmarkGrant(b *testing.B) {
	for _, kind := range []string{"capacity", "fair"} {
		for _, shape := range []struct{ nodes, apps, parents, leaves int }{{100, 20, 1, 2}, {100, 2000, 10, 20}, {10_000, 2000, 10, 20}} {
			b.Run(fmt.Sprintf("%s/%d nodes/%d apps", kind, shape.nodes, shape.apps), func(b *testing.B) {
				r := newRig(b, "root.queues=z root.z.capacity=1w root.auto-queue-creation-v2.enabled=true yarn.resourcemanager.scheduler.class="+kind, shape.nodes, 16)
				for n := range shape.apps {
					r.Cooperate(attempt(r.submit(fmt.Sprint("u", n), fmt.Sprintf("p%d.q%d", n%shape.parents, n/shape.parents%shape.leaves), 1<<30)))
				}
				r.pass(0)
				for i := 0; b.Loop(); i = (i + 7919) % len(r.out) {
					r.Release(r.out[i])
					r.out[i] = r.Schedule(time.Now())[0]
					r.Reclaim()
				}
			})
		}
	}
}

func TestASecondUserGetsItsMasterAndThenAWorker(t *testing.T) {
	r := newRig(t, "root.queues=default root.default.capacity=100 minimum-user-limit-percent=50 maximum-am-resource-percent=0.5", 3, 2)
	for i, user := range []string{"ann", "bob"} {
		id := attempt(r.submitMaster(user, "default", size(1024, 0)))
		r.handBack(t)
		r.Cooperate(id)
		r.Ask(id, []Request{want(Anywhere, []int64{99, 1}[i])})
		r.handBack(t)
	}
	assert.Equal(t, []int{4, 2}, r.held())
}

func TestALargeContainerGetsItsPartOfAParentsMaximum(t *testing.T) {
	r := newRig(t, twoQueues+"root.a.maximum-capacity=50 root.a.queues=x,y root.a.x.capacity=50 root.a.y.capacity=50", 4, 4)
	r.Cooperate(attempt(r.submit("u", "a.x", 99)))
	r.handBack(t)
	r.Ask(attempt(r.submit("v", "a.y", 0)), []Request{{Place: Anywhere, Size: slot.Times(2), Count: 9}})
	assert.Equal(t, 4, r.handBack(t))
	assert.Equal(t, []int{4, 2}, r.held())
}

func TestAMoveIsHeldToTheMastersShare(t *testing.T) {
	r := newRig(t, twoQueues, 1, 8)
	first, second := attempt(r.submitMaster("u", "a", slot)), attempt(r.submitMaster("u", "b", slot))
	r.pass(0)
	require.Equal(t, []int{1, 1}, r.held())
	assert.ErrorContains(t, r.Move(second, "root.a"), "root.a.maximum-am-resource-percent")
	r.Remove(first)
	assert.NoError(t, r.Move(second, "root.a"))
}

// No master hands anything back, and the nodes always have room.
func TestALargeContainerDoesNotStarveUnderAMaximum(t *testing.T) {
	for name, leaves := range map[string][2]string{"of a parent": {"a.x", "a.y"}, "of its own queue": {"a.x", "a.x"}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, twoQueues+`root.a.maximum-capacity=50 root.a.queues=x,y root.a.x.capacity=50 root.a.y.capacity=50
				root.a.x.ordering-policy=fair`, 2, 8)
			small := r.submit("u", leaves[0], 99)
			r.pass(0)
			r.Ask(attempt(r.submit("u", leaves[1], 0)), []Request{{Place: Anywhere, Size: slot.Times(3), Count: 1}})
			r.release(r.out[0])
			assert.Contains(t, r.why(small).Detail, "with 3072 MB and 3 vcores reserved")

			r.submit("v", "b", 9)
			r.pass(0)
			assert.Equal(t, []int{7, 0, 9}, r.held(), "no node is kept from other queues")
			for range 7 {
				r.release(r.out[0])
			}
			assert.Equal(t, 1, r.held()[1])
		})
	}
}

func TestNoMaximumIsKeptForAContainerThatItsMasterLeavesNoRoom(t *testing.T) {
	r := newRig(t, twoQueues+"root.a.maximum-capacity=50 root.a.ordering-policy=fair", 2, 4)
	large := attempt(r.submitMaster("u", "a", slot))
	r.submit("u", "a", 99)
	r.pass(0)
	r.Ask(large, []Request{{Place: Anywhere, Size: slot.Times(4), Count: 1}})
	r.release(r.out[len(r.out)-1])
	assert.Equal(t, []int{1, 3}, r.held())
}

// Each of these three is in turn owed another's room, by its queue's share or by its age within the queue.
func TestRoomThatIsOwedInACircleComesToRest(t *testing.T) {
	r := newRig(t, somePlans(t)[1], 3, 4)
	for _, app := range []struct {
		user, leaf string
		size       resource.Amount
		count      int64
	}{{"w", "b", size(1280, 0), 5}, {"w", "a.y", size(1152, 2), 99}, {"u", "a.y", size(1152, 0), 2}} {
		id := attempt(r.submit(app.user, app.leaf, 0))
		r.Cooperate(id)
		r.Ask(id, []Request{{Place: Anywhere, Size: app.size, Count: app.count}})
		assert.Less(t, r.handBack(t), 20)
	}
	assert.WithinRange(t, r.Wake(), r.clock, r.clock.Add(respite), "the respite ends")
}
