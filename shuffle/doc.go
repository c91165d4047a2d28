// Package shuffle moves map output to reducers: the files in which a map leaves
// it, the auxiliary service that serves them, and the fetcher.
//
// A map's output is one data file and an index, in Hadoop's places and with
// Hadoop's index format. The index divides the data into one segment per
// reducer. A segment is one or more sorted runs, and a run is one or more blocks,
// each checksummed, and perhaps compressed, on its own. Segments joined end to end are a
// segment too. What a block holds is the caller's business.
//
// The service speaks the protocol of Hadoop's ShuffleHandler and never looks
// inside a segment, so it serves Java's maps as well, and Apache's serves ours.
// What it has sent it drops from the page cache.
//
// The fetcher checks every block as it arrives and keeps it compressed: a fault
// is found while it can still be blamed on a map, and before any record is reduced.
// Output on the reducer's own node is checked alike, and then read where it lies.
package shuffle
