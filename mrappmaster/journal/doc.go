// Package journal is the record of a job that its masters keep in the job's
// directory. Recovery, history, counters and reports all read it.
//
//	journal-M-N.jsonl   segment N of master attempt M: {"Version":2,"First":K}, then one Event a line
//	master-M.STAGE      the baton: an empty directory
//
// What grows with a job is taken out of its event and written before it: a plan's labels in
// lines of {"Labels":...}, and all that pages do not need in lines of {"Bulk":...}, which a Tail skips.
//
// A master starts a new segment only when writing to one fails. It may then repeat
// some events, which K, the number of its events before the segment's first, tells
// a reader. A segment whose master died may end in part of a line.
//
// Nothing waits for an event to be written, but for Decided. So the journal may stop
// at any event, and the job's files may be ahead of it.
//
// The baton says which master may end the job, and how far it has come: running,
// committing or aborting. A master renames it before it commits or aborts, and a
// later master renames it before it does anything, so only one of them goes on.
package journal
