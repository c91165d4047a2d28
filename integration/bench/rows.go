package main

import (
	"context"
	"fmt"
	"slices"
)

const (
	megabyte = 1e6
	gigabyte = 1e9
	mebibyte = 1 << 20
)

// A suite is rows that share a table.
type suite string

const (
	races suite = "races" // against the peers
	width suite = "width" // Bobbin alone, on inputs of many shapes and sizes
	extra suite = "extra" // each of these needs much time, much disk or clusters of its own
)

var suites = []suite{races, width, extra}

// A measurement leaves no files behind but the lab's inputs.
type measurement = func(context.Context, *lab) ([]result, error)

// A row gives one or more lines of a table.
type row struct {
	name    string // for --rows
	suite   suite
	measure measurement
}

// rows are measured in this order. Neighbours share their inputs.
var rows = []row{
	{"idle", extra, idleMemory(8)}, // first, while neither cluster has run a job

	{"teragen", races, race("TeraGen, 4 GB", teraGen(4*gigabyte), rival{tunedHadoop, 5})},
	{"terasort", races, withFloor(race("TeraSort, 4 GB", teraSort(4*gigabyte), rival{tunedHadoop, 8}, rival{spark, 5}))},
	{"teravalidate", races, race("TeraValidate, 4 GB", teraValidate(4*gigabyte), rival{tunedHadoop, 5})},
	{"wordcount", races, race("word count, 1 GB", wordCount(gigabyte, onHDFS), rival{tunedHadoop, 30}, rival{spark, 8})},
	{"streaming", races, race("Streaming cat, 1 GB", streamingCat(gigabyte), rival{tunedHadoop, 8})},
	{"join", races, race("join, 1 GB of CSV", join(gigabyte), rival{spark, 2})},
	{"groupby", races, race("group-by, 1 GB of CSV", groupBy(gigabyte), rival{spark, 2})},
	{"local-sort", races, race("sort of local lines, 1 GB", sortLines(gigabyte, onDisk), rival{duckDB, 2}, rival{gnuSort, 2})},
	{"local-wordcount", races, race("word count of a local file, 1 GB", wordCount(gigabyte, onDisk), rival{duckDB, 1.5})},
	{"ten-lines", races, race("word count of ten lines", tenLines, rival{defaultHadoop, 50})},
	{"empty-maps", races, emptyMaps{ours: 5000, theirs: 50, target: 10}.measure},

	{"shapes", width, sortShapes(500*megabyte, 2)},
	{"examples", width, examples},
	{"formats", width, formats},
	{"tasks", width, manyTasks},
	{"fs", width, fsVerbs},
	{"listings", width, listings},

	{"struct-keys", extra, structKeys(1.5)},
	{"small-files", extra, smallFiles{count: 10_000, size: 10_000, slowdown: 3}.measure},
	{"master-kill", extra, masterKill(4, 1.25)},
	{"kerberos", extra, withKerberos(1, 1.1)},
	{"growth", extra, confined{gigabytes: 20, containerMB: 512}.measure},
	{"java-ten-lines", extra, defaultJavaOnBobbin.race("Java word count of ten lines, on Bobbin's YARN", tenLines, rival{defaultHadoop, 1})},
	{"java-wordcount", extra, tunedJavaOnBobbin.race("Java word count, 1 GB, on Bobbin's YARN", wordCount(gigabyte, onHDFS), rival{tunedHadoop, 1})},
	{"containers", extra, containerLoop(10)},
}

func (r row) goesBy(name string) bool {
	return name == r.name || name == string(r.suite) || name == "all"
}

func chooseRows(names []string) ([]row, error) {
	for _, name := range names {
		if !slices.ContainsFunc(rows, func(r row) bool { return r.goesBy(name) }) {
			return nil, fmt.Errorf("no suite or row is named %q:%s", name, listRows())
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !slices.ContainsFunc(names, r.goesBy) }), nil
}

func listRows() (text string) {
	for _, s := range suites {
		text += "\n  " + string(s) + ":"
		for _, r := range rows {
			if r.suite == s {
				text += " " + r.name
			}
		}
	}
	return text + "\n"
}
