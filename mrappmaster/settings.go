package mrappmaster

import (
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mrappmaster/internal/core"
	"github.com/bobbin/bobbin/mrappmaster/placement"
	"github.com/bobbin/bobbin/rm/client"
)

var (
	mapAttempts = conf.Int("mapreduce.map.maxattempts", 4,
		"How many attempts of a map may fail before the map does. Killed attempts do not count.")
	reduceAttempts = conf.Int("mapreduce.reduce.maxattempts", 4,
		"How many attempts of a reducer may fail before the reducer does. Killed attempts do not count.")
	mapTolerance = conf.Int("mapreduce.map.failures.maxpercent", 0,
		"The percentage of maps that may fail without failing the job. Their input is left out.")
	reduceTolerance = conf.Int("mapreduce.reduce.failures.maxpercent", 0,
		"The percentage of reducers that may fail without failing the job. Their output is left out.")
	mapSpeculation = conf.Bool("mapreduce.map.speculative", true,
		"Whether a map that delays the job is backed up on another node.")
	reduceSpeculation = conf.Bool("mapreduce.reduce.speculative", true,
		"Whether a reducer that delays the job is backed up on another node.")
	slowStart = conf.Float("mapreduce.job.reduce.slowstart.completedmaps", 0.05,
		"The share of the maps that must be done before reducers begin to fetch.")
	taskTimeout = conf.Duration("mapreduce.task.timeout", 10*time.Minute, time.Millisecond,
		"How long an attempt may go without progress, a new status or a changed counter before it fails. 0 is for ever.")
	blacklisting = conf.Bool("yarn.app.mapreduce.am.job.node-blacklisting.enable", true,
		"Whether a job stops using a host on which its attempts keep failing.")
	hostFailures = conf.Int("mapreduce.job.maxtaskfailures.per.tracker", 3,
		"How many of a job's attempts must fail on a host for the job to blacklist it.")
	blacklistPercent = conf.Int("yarn.app.mapreduce.am.job.node-blacklisting.ignore-threshold-node-percent", 33,
		"The percentage of the nodes at which a job's blacklist stops growing.")
	masterTimeout = conf.Duration("bobbin.worker.master-timeout", time.Minute, time.Millisecond,
		"How long a worker waits for its master's answer before it takes the master for dead, and ends.")
)

func settingsOf(c *conf.Config, master ids.AppAttempt) core.Settings {
	sizes := poolSizes(c)
	settings := core.Settings{
		Master:       master,
		Maps:         core.PhaseSettings{MaxAttempts: mapAttempts.Get(c), ToleratedPercent: mapTolerance.Get(c), Speculate: mapSpeculation.Get(c)},
		Reduces:      core.PhaseSettings{MaxAttempts: reduceAttempts.Get(c), ToleratedPercent: reduceTolerance.Get(c), Speculate: reduceSpeculation.Get(c)},
		Policy:       placement.PolicyOf(c),
		SlowStart:    slowStart.Get(c),
		Timeout:      taskTimeout.Get(c),
		TwoPools:     sizes[core.MapPool] != sizes[core.ReducePool],
		HostFailures: hostFailures.Get(c),
	}
	if blacklisting.Get(c) {
		settings.BlacklistPercent = blacklistPercent.Get(c)
	}
	return settings
}

// poolSizes returns the workers' sizes. One that runs reducers runs maps too.
func poolSizes(c *conf.Config) [2]client.Resource {
	memoryMB := max(keys.MapMemoryMB.Get(c), keys.ReduceMemoryMB.Get(c))
	vcores := max(keys.MapVcores.Get(c), keys.ReduceVcores.Get(c))
	return [...]client.Resource{
		core.MapPool:    {MemoryMB: int64(keys.MapMemoryMB.Get(c)), VCores: int32(keys.MapVcores.Get(c))},
		core.ReducePool: {MemoryMB: int64(memoryMB), VCores: int32(vcores)},
	}
}
