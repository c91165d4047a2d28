package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// recordVersion is that of the results file, which has one record to a line.
const recordVersion = 1

// A record is one measurement of a row.
type record struct {
	Version int
	Row     string
	Scale   float64
	Commit  string
	Time    time.Time
	Results []result `json:",omitzero"`
	Error   string   `json:",omitzero"`
}

// records holds the latest record of each row at one scale.
type records struct {
	scale  float64
	latest map[string]record
	file   *os.File // nil if they are not kept
	commit string
}

func (all *records) open(name string) (err error) {
	commit, _ := exec.Command("git", "describe", "--always", "--dirty").Output() // empty outside a clone
	all.commit = strings.TrimSpace(string(commit))
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if all.file, err = os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644); err != nil {
		return err
	}
	for decoder, n := json.NewDecoder(all.file), 1; ; n++ {
		var r record
		switch err := decoder.Decode(&r); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s, record %d: %w", name, n, err)
		case r.Version != recordVersion:
			return fmt.Errorf("%s, record %d: it is in version %d of the format, not %d", name, n, r.Version, recordVersion)
		case r.Scale == all.scale:
			all.latest[r.Row] = r
		}
	}
}

func (all *records) add(row string, results []result, failure error) error {
	r := record{Version: recordVersion, Row: row, Scale: all.scale, Commit: all.commit, Time: time.Now(), Results: results}
	if failure != nil {
		r.Results, r.Error = nil, failure.Error()
	}
	all.latest[row] = r
	if all.file == nil {
		return nil
	}
	return json.NewEncoder(all.file).Encode(r)
}

func (all *records) finished(row string) bool { return len(all.latest[row].Results) > 0 }

// results lists those of the rows that are in a suite. A row that failed or was scaled says so.
func (all *records) results(rows []row, s suite) (results []result) {
	for _, row := range rows {
		if row.suite != s {
			continue
		}
		if all.latest[row.name].Error != "" {
			results = append(results, result{Work: row.name + ": FAILED"})
		}
		for _, r := range all.latest[row.name].Results {
			if all.scale != 1 {
				r.Work += fmt.Sprintf(" (scaled by %g)", all.scale)
			}
			results = append(results, r)
		}
	}
	return results
}
