package counters

import "strings"

// The groups of the framework's counters.
const (
	FileSystemGroup = "org.apache.hadoop.mapreduce.FileSystemCounter"
	JobGroup        = "org.apache.hadoop.mapreduce.JobCounter"
	TaskGroup       = "org.apache.hadoop.mapreduce.TaskCounter"
	InputGroup      = "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter"
	OutputGroup     = "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter"
	// BobbinGroup holds the counters that Hadoop has no name for.
	BobbinGroup = "Bobbin"
)

// The counters that the master keeps, in the order in which Hadoop prints them.
var (
	FailedMaps      = declare(JobGroup, "NUM_FAILED_MAPS", "Failed map tasks")
	FailedReduces   = declare(JobGroup, "NUM_FAILED_REDUCES", "Failed reduce tasks")
	KilledMaps      = declare(JobGroup, "NUM_KILLED_MAPS", "Killed map tasks")
	KilledReduces   = declare(JobGroup, "NUM_KILLED_REDUCES", "Killed reduce tasks")
	LaunchedMaps    = declare(JobGroup, "TOTAL_LAUNCHED_MAPS", "Launched map tasks")
	LaunchedReduces = declare(JobGroup, "TOTAL_LAUNCHED_REDUCES", "Launched reduce tasks")
	OtherLocalMaps  = declare(JobGroup, "OTHER_LOCAL_MAPS", "Other local map tasks")
	DataLocalMaps   = declare(JobGroup, "DATA_LOCAL_MAPS", "Data-local map tasks")
	RackLocalMaps   = declare(JobGroup, "RACK_LOCAL_MAPS", "Rack-local map tasks")
	MapMillis       = declare(JobGroup, "MILLIS_MAPS", "Total time spent by all map tasks (ms)")
	ReduceMillis    = declare(JobGroup, "MILLIS_REDUCES", "Total time spent by all reduce tasks (ms)")
)

// The counters that attempts keep, in the order in which Hadoop prints them.
var (
	MapInputRecords      = declare(TaskGroup, "MAP_INPUT_RECORDS", "Map input records")
	MapOutputRecords     = declare(TaskGroup, "MAP_OUTPUT_RECORDS", "Map output records")
	MapOutputBytes       = declare(TaskGroup, "MAP_OUTPUT_BYTES", "Map output bytes")
	MapMaterializedBytes = declare(TaskGroup, "MAP_OUTPUT_MATERIALIZED_BYTES", "Map output materialized bytes")
	CombineInputRecords  = declare(TaskGroup, "COMBINE_INPUT_RECORDS", "Combine input records")
	CombineOutputRecords = declare(TaskGroup, "COMBINE_OUTPUT_RECORDS", "Combine output records")
	ReduceInputGroups    = declare(TaskGroup, "REDUCE_INPUT_GROUPS", "Reduce input groups")
	ReduceShuffleBytes   = declare(TaskGroup, "REDUCE_SHUFFLE_BYTES", "Reduce shuffle bytes")
	ReduceInputRecords   = declare(TaskGroup, "REDUCE_INPUT_RECORDS", "Reduce input records")
	ReduceOutputRecords  = declare(TaskGroup, "REDUCE_OUTPUT_RECORDS", "Reduce output records")
	SpilledRecords       = declare(TaskGroup, "SPILLED_RECORDS", "Spilled Records")
	ShuffledMaps         = declare(TaskGroup, "SHUFFLED_MAPS", "Shuffled Maps ")
	FailedShuffles       = declare(TaskGroup, "FAILED_SHUFFLE", "Failed Shuffles")

	InputBytes  = declare(InputGroup, "BYTES_READ", "Bytes Read")
	OutputBytes = declare(OutputGroup, "BYTES_WRITTEN", "Bytes Written")

	RemoteReadBytes = declare(BobbinGroup, "REMOTE_READ_BYTES", "Input bytes read from other hosts")
	UnlocatedMaps   = declare(BobbinGroup, "UNLOCATED_MAPS", "Other local map tasks whose input has no location")
	Swaps           = declare(BobbinGroup, "PLACEMENT_SWAPS", "Map tasks made local by a swap")
	MapSpills       = declare(BobbinGroup, "MAP_SPILLS", "Sort buffers spilled early")
	FetchSpillBytes = declare(BobbinGroup, "FETCH_SPILL_BYTES", "Fetched bytes spilled to disk")
	DiscardedBytes  = declare(BobbinGroup, "DISCARDED_BYTES", "Bytes discarded from reducers that had no input")
)

// BytesRead names the counter of bytes read from file systems of a URI scheme.
func BytesRead(scheme string) Name {
	return Name{FileSystemGroup, strings.ToUpper(scheme) + "_BYTES_READ"}
}

// BytesWritten names the counter of bytes written to file systems of a URI scheme.
func BytesWritten(scheme string) Name {
	return Name{FileSystemGroup, strings.ToUpper(scheme) + "_BYTES_WRITTEN"}
}

// declaration says how and where a framework counter is printed.
type declaration struct {
	title string
	rank  int
}

var declarations = map[Name]declaration{}

func declare(group, counter, title string) Name {
	name := Name{group, counter}
	declarations[name] = declaration{title, len(declarations)}
	return name
}
