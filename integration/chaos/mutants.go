//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// mutant is Bobbin less one safeguard, on which the checker must fail. It is
// built with -overlay, so the product has no switch for it.
type mutant struct {
	faults []string // the kinds against which the safeguard is the defence
	shows  string   // the violation that its lack must cause
	edits  []edit
}

// edit replaces the one occurrence of a text in a file of the module.
type edit struct{ file, old, replacement string }

var mutants = map[string]mutant{
	// Every attempt that ends well is committed.
	"commit-grant": {[]string{"twin reducers"}, wrongOutcome, []edit{
		{"mrappmaster/internal/core/task.go", `j.stopAttempts(t, "another attempt finished first", attemptRunning)`, ``},
		{"mapreduce/internal/commit/committer.go", `ok && earlier != attempt {`, `ok && false {`},
	}},
	"shuffle-checksum": {[]string{"flip map output"}, wrongOutput, []edit{
		{"shuffle/check.go", `if c.checksum != c.header.checksum {`, `if false {`},
		{"shuffle/run.go", `if r.run.file != nil && crc32.Checksum(`, `if false && crc32.Checksum(`},
	}},
}

// caught reports whether some run shows the safeguard's lack. Another violation, such as a hang on a busy machine, proves nothing.
func (m mutant) caught(all []result) bool {
	return slices.ContainsFunc(all, func(r result) bool {
		return slices.ContainsFunc(r.Violations, func(v string) bool { return strings.HasPrefix(v, m.shows) })
	})
}

// overlay writes the edited files and their list into dir, and returns the list's path.
func (m mutant) overlay(dir string) (string, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	replaced := map[string]string{}
	for i, e := range m.edits {
		original := filepath.Join(strings.TrimSpace(string(module)), e.file)
		source, err := os.ReadFile(original)
		if err != nil {
			return "", err
		}
		if n := strings.Count(string(source), e.old); n != 1 {
			return "", fmt.Errorf("%s has %d occurrences of %q: bring the mutant up to date", e.file, n, e.old)
		}
		replaced[original] = filepath.Join(dir, fmt.Sprintf("mutant-%d.go", i))
		if err := os.WriteFile(replaced[original], []byte(strings.Replace(string(source), e.old, e.replacement, 1)), 0o644); err != nil {
			return "", err
		}
	}
	list, err := json.Marshal(map[string]any{"Replace": replaced})
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "overlay.json")
	return path, os.WriteFile(path, list, 0o644)
}

// build is the package's build, of the mutant.
func (m mutant) build(dir string) error {
	list, err := m.overlay(dir)
	if err != nil {
		return err
	}
	if err := os.Setenv("GOFLAGS", os.Getenv("GOFLAGS")+" -overlay="+list); err != nil {
		return err
	}
	return build(dir)
}
