package placement

// Options configure a Placer.
type Options struct {
	Policy    Policy
	Speculate bool // back up attempts that delay the job
	Shuffled  bool // the tasks' output will leave their hosts for reducers
}

// Policy names a way to choose tasks for workers.
type Policy string

// The policies.
const (
	// FIFO gives a worker the first waiting task on its host, else in its rack, else anywhere.
	FIFO Policy = "fifo"
	// Prearrange plans one task ahead for every worker, and swaps tasks to make them local.
	Prearrange Policy = "prearrange"
	// Lookahead plans all waiting tasks, and reads remotely only when that ends the job sooner.
	Lookahead Policy = "lookahead"
)

// Node is a NodeManager.
type Node struct {
	ID    string // host:port
	Host  string // as the ResourceManager spells it
	Rack  string
	Slots int // how many of this job's workers fit on it; 0 if unknown
}

// WorkerID names a worker, for example by its container's number.
type WorkerID int64

// Locality is how far a worker is from a task's data.
type Locality int8

// The localities, nearest first.
const (
	NodeLocal Locality = iota
	RackLocal
	OffRack
	Unlocated // the task's data has no location
)

func (l Locality) String() string {
	return [...]string{"node-local", "rack-local", "off-rack", "unlocated"}[l]
}

// Action is what to do with a worker.
type Action int8

const (
	// Run starts an attempt on the worker, which is busy from now on.
	Run Action = iota
	// Release says that the worker's container may go back. A caller that
	// agrees calls RemoveWorker. One that has another use for the container
	// does nothing, and the worker may yet be given a task.
	Release
	// Recall says that a busy worker's remote read is so slow that a holder of
	// the data would end the task sooner. The caller kills the attempt, which is
	// no failure, and then calls Stopped and Retry. A task is recalled only once.
	Recall
)

// Decision is an order for one worker.
type Decision struct {
	Worker WorkerID
	Action Action
	Task   int // for Run and Recall

	// For Run only:
	Locality Locality
	Backup   bool // another attempt of the task is running
	Swapped  bool // it is local because the plan exchanged it for another
}

// Demand is the containers that a job wants besides those it has, as YARN
// counts them: Total anywhere, of which up to so many on each host and rack.
type Demand struct {
	Total        int
	Hosts, Racks map[string]int
	// Strict refuses containers on other hosts. It lapses by the time Assign names.
	Strict bool
}
