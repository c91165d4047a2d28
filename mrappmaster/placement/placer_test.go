package placement

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/mrappmaster/task"
)

func TestFIFOTakesNodeThenRackThenTheFirstOfAll(t *testing.T) {
	s := newScript(Options{Policy: FIFO}, splitsOn("b1", "c1", "a2", "a1", "a1"))
	s.idle("a1", "a1", "a1", "a1")
	assert.Equal(t, []string{"w1 runs t3 node-local", "w2 runs t4 node-local", "w3 runs t2 rack-local", "w4 runs t0 off-rack"}, s.assign())
	assert.Equal(t, Demand{Total: 1, Hosts: map[string]int{"c1": 1}, Racks: map[string]int{"/c": 1}}, s.Demand())
}

func TestSpellingsOfAHost(t *testing.T) {
	for _, c := range []struct {
		data task.Replica
		node Node
		same bool
	}{
		{task.Replica{Host: "a.example.com"}, Node{Host: "a"}, true},
		{task.Replica{Host: "a"}, Node{Host: "A.Example.com."}, true},
		{task.Replica{Host: "a", IP: "10.0.0.1"}, Node{Host: "10.0.0.1"}, true},
		{task.Replica{Host: "10.0.0.1", IP: "10.0.0.1"}, Node{Host: "a"}, false},
		{task.Replica{Host: "a", IP: "fd00:0:0::1"}, Node{Host: "[fd00::1]"}, true},
		{task.Replica{Host: "a", IP: "127.0.0.1"}, Node{Host: "localhost"}, true},
		{task.Replica{Host: "127.0.1.1", IP: "127.0.1.1"}, Node{Host: "127.0.1.2"}, false},
		{task.Replica{Host: "a.east"}, Node{Host: "a.west"}, false},
		{task.Replica{Host: "a"}, Node{Host: "b"}, false},
	} {
		splits := []task.Split{{Blocks: []task.Block{{Replicas: []task.Replica{c.data}}}}}
		assert.Equal(t, c.same, DryRun(splits, []Node{c.node}, FIFO)[0].Locality == NodeLocal, "%+v", c)
	}
}

func TestASharedSpellingMatchesNoHost(t *testing.T) {
	splits := splitsOn("a.east", "a.west")
	for _, planned := range DryRun(splits, []Node{{Host: "a"}}, FIFO) {
		assert.NotEqual(t, NodeLocal, planned.Locality)
	}
}

func TestASplitIsLocalWhereMostOfItIs(t *testing.T) {
	split := task.Split{Size: 100, Blocks: []task.Block{block(10, "a1 a2"), block(45, "a2 a3"), block(30, "a3"), block(15, "")}}
	for host, want := range map[string]Locality{"a1": RackLocal, "a2": NodeLocal, "a3": NodeLocal} {
		assert.Equal(t, want, DryRun([]task.Split{split}, []Node{testNode(host)}, Lookahead)[0].Locality, host)
	}
}

func TestDataThatNoWorkerHoldsRunsAtOnce(t *testing.T) {
	eachPolicy(t, func(t *testing.T, policy Policy) {
		for want, splits := range map[string][]task.Split{
			"w1 runs t0 off-rack":  splitsOn("b1"),
			"w1 runs t0 unlocated": {{Size: blockSize}},
		} {
			s := newScript(Options{Policy: policy}, splits)
			require.Equal(t, 1, s.Demand().Total)
			s.idle("a1")
			assert.Equal(t, []string{want}, s.assign())
		}
	})
}

func TestABlacklistedNodeGetsNoTasksAndNoRequests(t *testing.T) {
	eachPolicy(t, func(t *testing.T, policy Policy) {
		s := newScript(Options{Policy: policy}, splitsOn("a1", "a1"))
		s.idle("a1", "a2")
		s.Demand()
		s.RemoveNode(s.clock, "a1")
		decisions := s.assign()
		require.Len(t, decisions, 2)
		assert.Equal(t, "w1 released", decisions[0])
		assert.Regexp(t, `^w2 runs t. rack-local$`, decisions[1])
		assert.Equal(t, Demand{Total: 1, Hosts: map[string]int{}, Racks: map[string]int{}}, s.Demand())
	})
}

func TestARetryAvoidsANodeWhileThereIsAnother(t *testing.T) {
	eachPolicy(t, func(t *testing.T, policy Policy) {
		s := newScript(Options{Policy: policy}, splitsOn("a1", "a2"))
		s.running("a1", 0)
		s.running("a2", 1)
		s.Stopped(s.clock, 1)
		s.Retry(0, "a1")
		require.Empty(t, s.assign(), "w1 is kept, lest containers churn")
		require.Zero(t, s.Demand().Total)
		s.Finished(s.clock, 2, 0)
		require.Equal(t, []string{"w2 runs t0 rack-local", "w1 released"}, s.assign())
		s.RemoveWorker(s.clock, 2)
		s.Retry(0, "a1", "a2")
		assert.Equal(t, []string{"w1 runs t0 node-local"}, s.assign())
	})
}

func TestDryRunPlansEveryWave(t *testing.T) {
	splits := splitsOn("a1 a2", "a1 a2", "a1", "a1")
	assert.Equal(t,
		[]Planned{{"a2", NodeLocal}, {"a2", NodeLocal}, {"a1", NodeLocal}, {"a1", NodeLocal}},
		DryRun(splits, []Node{testNode("a1"), testNode("a2")}, Lookahead))
	assert.Nil(t, DryRun(splits, nil, Lookahead))
}
