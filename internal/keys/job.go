package keys

import "github.com/bobbin/bobbin/internal/conf"

// A job.
var (
	JobName = conf.String("mapreduce.job.name", "",
		"The job's name in listings.")
	Queue = conf.String("mapreduce.job.queuename", "default",
		"The queue that the job is submitted to.")
	InputDir = conf.Verbatim("mapreduce.input.fileinputformat.inputdir", "",
		"The job's input: paths or globs, between commas.")
	OutputDir = conf.Verbatim("mapreduce.output.fileoutputformat.outputdir", "",
		"The directory that the job creates for its output.")
	StagingDir = conf.String("yarn.app.mapreduce.am.staging-dir", "/tmp/hadoop-yarn/staging",
		"The directory, on the default file system, under which each user's jobs are staged.")
)

// The size of a task's container.
var (
	MapMemoryMB    = conf.Int("mapreduce.map.memory.mb", 1024, "The memory of a map's container, in MiB.")
	ReduceMemoryMB = conf.Int("mapreduce.reduce.memory.mb", 1024, "The memory of a reducer's container, in MiB.")
	MapVcores      = conf.Int("mapreduce.map.cpu.vcores", 1, "The cores of a map's container.")
	ReduceVcores   = conf.Int("mapreduce.reduce.cpu.vcores", 1, "The cores of a reducer's container.")
)

// Who, beside its owner and the administrators, may do what with a job.
var (
	JobViewers = conf.Verbatim("mapreduce.job.acl-view-job", "",
		"Who else may see the job and its logs: users, a space, and groups, each separated by commas; or * for all.")
	JobModifiers = conf.Verbatim("mapreduce.job.acl-modify-job", "",
		"Who else may see, kill, move or reprioritize the job, written as mapreduce.job.acl-view-job is.")
)
