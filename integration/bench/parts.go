package main

import (
	"regexp"
	"slices"
)

var (
	goFrame     = regexp.MustCompile(`^[\w./-]+\.[(A-Za-z]`)
	helperFrame = regexp.MustCompile(`^(runtime\.(mem|systemstack|sys)|internal/|syscall\.|os\.|net\.|io\.|bufio\.|golang\.org/x/sys)`)
	assembly    = regexp.MustCompile(`^(cmpbody|memeqbody|aeshashbody|indexbody|indexbytebody|countbody|gcWriteBarrier)`) // Go's, with no package
	noise       = regexp.MustCompile(`^\S*?/bobbin/|^github\.com/|\[.*\]|\.abi0$`)
)

// goParts divides the time of Bobbin's processes. A sample belongs to the innermost frame that a pattern matches.
var goParts = []struct {
	name   string
	frames *regexp.Regexp
}{
	{"fresh memory pages", regexp.MustCompile(`^(asm_exc_page_fault|exit_mmap|__x64_sys_(munmap|madvise))`)},
	{"Go's allocator, collector and scheduler", regexp.MustCompile(`^runtime\.(malloc|gc|bg|schedule|findRunnable|wakep|sysmon|mcall)`)},
	{"compressing", regexp.MustCompile(`(?i)^[^[]*(/compress/|/lz4)[^[]*[.*](encode|compress|emit)`)},
	{"decompressing", regexp.MustCompile(`(?i)^[^[]*(/compress/|/lz4)[^[]*[.*2](decode|uncompress)`)},
	{"checksums", regexp.MustCompile(`^hash/crc32\.`)},
	{"reading HDFS", regexp.MustCompile(`^[^[]*/hdfsclient[^[]*(Reader|Source)`)},
	{"writing HDFS", regexp.MustCompile(`^[^[]*/hdfsclient[^[]*(Writer|Sink|[pP]ipeline)`)},
	{"local input and output", regexp.MustCompile(`^[^[]*/hdfsclient\.[^[]*local`)},
	{"the shuffle's files and sockets", regexp.MustCompile(`^([^[]*/bobbin/shuffle\.|net/http\.)`)},
	{"buffering and sorting", regexp.MustCompile(`^[^[]*/internal/sorter\.`)},
	{"merging", regexp.MustCompile(`^[^[]*/internal/merge\.`)},
	{"combining", regexp.MustCompile(`^[^[]*/internal/combine\.`)},
	{"encoding and decoding keys and values", regexp.MustCompile(`^[^[]*/internal/codec\.`)},
	{"parsing and formatting", regexp.MustCompile(`^[^[]*/internal/(format|columns)\.`)},
	{"the job's own functions", regexp.MustCompile(`^(main\.|[^[]*/bobbin/examples/)`)},
	{"the rest of the tasks", regexp.MustCompile(`^[^[]*/bobbin/mapreduce(\.|/internal/engine|/streaming)`)},
}

func (l *lab) partOf(s stack) string {
	switch {
	case slices.Contains(s.frames, "do_idle") && !slices.Contains(s.frames, "handle_softirqs"):
		return "idle"
	case s.pid <= 0: // it has no id in the sandbox
		return "kernel threads, and other programs"
	case s.pid == l.hdfs.NameNode.PID():
		return "the NameNode"
	case s.pid == l.hdfs.DataNodes[0].PID() && slices.Contains(s.frames, "vfs_write") && !slices.Contains(s.frames, "sock_write_iter"):
		return "the DataNode: writing to the page cache"
	case s.pid == l.hdfs.DataNodes[0].PID():
		return "the DataNode: the rest"
	}
	for _, frame := range s.frames {
		for _, part := range goParts {
			if part.frames.MatchString(frame) {
				return part.name
			}
		}
	}
	return "the rest: daemons, master, start-up, a job's commands"
}
