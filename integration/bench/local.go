package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"runtime"
	"sync"

	"github.com/bobbin/bobbin/integration/hadoop"
)

const duckDBVersion = "2.0.1"

var installDuckDB = sync.OnceValues(func() (python string, err error) {
	return hadoop.InstallPython("duckdb-"+duckDBVersion, "duckdb", "duckdb=="+duckDBVersion)
})

const duckDBScript = `
import duckdb, sys
settings = dict(autoinstall_known_extensions=False, preserve_insertion_order=False, temp_directory=sys.argv[1])
duckdb.connect(config=settings).execute(f"""
    SET enable_progress_bar = false;
    CREATE VIEW lines AS FROM read_csv('{sys.argv[3]}', columns = {{line: VARCHAR}}, auto_detect = false, delim = '|', quote = '', escape = '');
    COPY ({sys.argv[2]}) TO '{sys.argv[4]}' (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', ESCAPE '')""")
`

var duckDBQueries = map[string]string{
	"sort":      "FROM lines ORDER BY line",
	"wordcount": "SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM lines) GROUP BY word",
}

// The peers on one machine's files. Each writes one file.
var (
	duckDB = contender{name: "DuckDB", peer: true, command: func(ctx context.Context, _ *lab, j job, output string) (*exec.Cmd, []*hadoop.Daemon, error) {
		python, err := installDuckDB()
		return exec.CommandContext(ctx, python, "-c", duckDBScript, os.TempDir(), duckDBQueries[path.Base(j.program)], j.inputs[0].Path(), output), nil, err
	}}
	gnuSort = contender{name: "GNU sort", peer: true, command: func(ctx context.Context, _ *lab, j job, output string) (*exec.Cmd, []*hadoop.Daemon, error) {
		cmd := exec.CommandContext(ctx, "sort", "--buffer-size=8G", fmt.Sprint("--parallel=", runtime.NumCPU()), "--output", output, j.inputs[0].Path())
		cmd.Env = append(os.Environ(), "LC_ALL=C")
		return cmd, nil, nil
	}}
)
