// Package mrappmaster is the ApplicationMaster of a MapReduce job, on Bobbin's
// YARN or on Apache's.
//
// The decisions are made in internal/core, which does no I/O. This package is
// the shell around it: it turns news from the ResourceManager, the workers, the
// client and the committer into events, and carries out the effects. One mutex
// guards the core, and nothing that can block is done while it is held.
//
// Package task is the contract with the code that handles records, jobclient is
// the other end in the client, and journal is what outlives them all. [RunWorker]
// is the other end in a worker process.
//
// A master that dies leaves the job to the next. That one fences it, and
// keeps its plan and its finished tasks, or completes the commit or abort that it
// had begun. Workers end with their master, so the tasks that were running start again.
package mrappmaster
