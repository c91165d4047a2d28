// Package scheduler decides which application gets room on which node, by a
// [queues.Plan]. It does no I/O, reads no clock, and is not safe for concurrent use.
//
// # Vocabulary
//
// A claimant is an application attempt, as the scheduler sees it. Its asks are
// keyed by priority and request id. An ask has one container size and a table of
// counts by place: a host, a rack, or [Anywhere], whose count is the total. A
// [Grant] is one container's room on one node, held until it is released. A
// claimant gets nothing until it is admitted, which the limits on running
// applications and on masters may put off.
//
// Queues form a tree with claimants as its leaves. Both have an account: what
// they hold and the sizes that they want. A queue keeps those of its members
// that are ready for a grant in the order of their ranks. A queue that its own
// limits hold back is parked, out of that list, until its account changes.
//
// A node is reserved for an ask when a smaller one of lower rank would otherwise
// take the room that is opening there, and so is the room under a queue's maximum.
// A grant is recalled if its room would go to another claimant, or stay idle above
// a maximum, were it to end now. A cooperative master hands such a container back
// when it can; with preemption, a recall may have a deadline.
//
// # The loop
//
// Other methods only record what changed. [Scheduler.Schedule] then descends the
// tree to the first ask that some node can serve, grants it, and repeats. It skips
// a subtree when no size wanted there fits anywhere, and finds nodes through an
// index by free room, so no step visits every node. [Scheduler.Reclaim] follows it.
// The caller repeats both at [Scheduler.Wake].
//
// # Invariants
//
//   - No grant takes a node past its capacity, or a queue past its maximum.
//   - A queue's account is the sum of its members'.
//   - After Schedule, no ask that the limits allow fits an unreserved node that it
//     may use, unless it waits for a nearer one.
package scheduler
