package streaming

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/mapreduce/internal/submit"
	"github.com/bobbin/bobbin/mapreduce/streaming/internal/script"
)

// shippedFile is a file or an archive that tasks find in their working directory.
type shippedFile struct {
	link  string
	local string // its path, if it is on this machine
}

// shippedFiles reads items of the form PATH[#LINK], where a path with no scheme is local.
func shippedFiles(items []string) []shippedFile {
	files := make([]shippedFile, len(items))
	for i, item := range items {
		source, link, _ := submit.ParseSideFile(item, true, hdfsclient.ParsePath) // submission reports a bad one
		if files[i].link = link; source.IsLocal() {
			files[i].local = source.Path()
		}
	}
	return files
}

// findLink returns the file that a task's relative path leads to, or into.
func findLink(files []shippedFile, name string) *shippedFile {
	for i, file := range files {
		if strings.HasPrefix(filepath.Clean(name)+"/", file.link+"/") {
			return &files[i]
		}
	}
	return nil
}

var javaClass = regexp.MustCompile(`^([a-z]\w*\.){2,}[A-Z][\w$]*$`)

// checkScripts refuses, in the client, the commands that no node could start. It returns doubts about the others.
func (s *spec) checkScripts(c *conf.Config) (doubts []string, err error) {
	files := shippedFiles(slices.Concat(submit.Files.Get(c), submit.Archives.Get(c)))
	for _, file := range files {
		if _, err := os.Stat(file.local); file.local != "" && err != nil {
			return nil, fmt.Errorf("a file to ship: %w", err)
		}
	}
	for _, file := range shippedFiles(slices.Concat(submit.CacheFiles.Get(c), submit.CacheArchives.Get(c))) {
		files = append(files, shippedFile{link: file.link})
	}
	for _, st := range s.steps() {
		if st.command == "" {
			continue
		}
		words := script.Words(st.command)
		plain, err := checkProgram(words[0], files)
		if err != nil {
			return nil, fmt.Errorf("the %s `%s` cannot start: %w", st.role, st.command, err)
		}
		if plain {
			doubts = append(doubts, fmt.Sprintf("%s has no #! line, so /bin/sh will run it", words[0]))
		}
		for _, word := range words[1:] {
			if isFileHere(word) && findLink(files, word) == nil {
				doubts = append(doubts, fmt.Sprintf("the %s names %s, which tasks will not have: ship it with -files, and name it as %s", st.role, word, filepath.Base(word)))
			}
		}
		if slices.ContainsFunc(strings.Fields(quoted.ReplaceAllString(st.command, "")), isShellOperator) {
			doubts = append(doubts, fmt.Sprintf("no shell runs the %s `%s`: for a pipe or a redirection, use sh -c '...'", st.role, st.command))
		}
	}
	return doubts, nil
}

var quoted = regexp.MustCompile(`'[^']*'|"[^"]*"`)

func isShellOperator(word string) bool {
	return slices.Contains([]string{"|", "||", "&&", ";", "<", ">", ">>", "2>&1"}, word)
}

// checkProgram reports whether a program is shipped text with no #! line.
func checkProgram(program string, files []shippedFile) (plain bool, err error) {
	if filepath.IsAbs(program) {
		return false, nil // only a node can tell
	}
	if file := findLink(files, program); file != nil {
		local := file.local + strings.TrimPrefix(filepath.Clean(program), file.link)
		if info, err := os.Stat(local); file.local == "" || err != nil || info.IsDir() {
			return false, nil // it is on HDFS, or in an archive
		}
		header, err := script.Inspect(local)
		return header.Plain, err
	}
	if javaClass.MatchString(program) {
		return false, errors.New("it is a Java class, and only Hadoop's stock ones are built in (see docs/streaming.md)")
	}
	if _, err := exec.LookPath(program); strings.Contains(program, "/") || err != nil && isFileHere(program) {
		return false, fmt.Errorf("tasks will not have %s: ship it with -files", program)
	}
	return false, nil
}

// isFileHere reports whether a relative path leads to a file in the client.
func isFileHere(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular() && !filepath.IsAbs(name)
}
