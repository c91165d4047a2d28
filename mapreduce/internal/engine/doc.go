// Package engine carries an attempt's records, as bytes, within its container's memory.
//
// The master chooses the number of reducers, and gives all maps one Briefing.
// A map adds records to a Collector, which sorts them, spills when its buffer is
// full, and leaves one map output. A reducer calls Gather, which fetches its part
// of every map's output and merges them into one ordered Input.
//
// Nothing here allocates per record, and nothing knows the types of keys and values.
package engine
