package submit

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/mapreduce/internal/roles"
	"github.com/bobbin/bobbin/rm/client"
)

// The side files that --files and --archives name. Each item is PATH or PATH#LINK.
var (
	Files = conf.List("tmpfiles", nil,
		"Files and directories to put in each task's working directory. A path with no scheme is local.")
	Archives = conf.List("tmparchives", nil,
		"Archives to unpack in each task's working directory. A path with no scheme is local.")
)

// The side files that are on the cluster already.
var (
	CacheFiles = conf.List("mapreduce.job.cache.files", nil,
		"Like tmpfiles, but a path with no scheme is on the default file system.")
	CacheArchives = conf.List("mapreduce.job.cache.archives", nil,
		"Like tmparchives, but a path with no scheme is on the default file system.")
)

// reservedLinks are the names that a container's working directory has already.
var reservedLinks = []string{roles.BinaryLink, roles.ConfLink, "tmp", "container_tokens", "launch_container.sh"}

// sideFile is a user's file that tasks find in their working directory.
type sideFile struct {
	source  hdfsclient.Path
	link    string
	archive bool
}

// sideFilesOf lists a job's side files, and checks that they exist and that their links differ.
func sideFilesOf(ctx context.Context, cfg *conf.Config, files *hdfsclient.Client) ([]sideFile, error) {
	var all []sideFile
	for _, list := range []struct {
		key            conf.Key[[]string]
		local, archive bool
	}{{Files, true, false}, {Archives, true, true}, {CacheFiles, false, false}, {CacheArchives, false, true}} {
		for _, item := range list.key.Get(cfg) {
			source, link, err := ParseSideFile(item, list.local, files.Resolve)
			if err == nil {
				_, err = files.Stat(ctx, source)
			}
			file := sideFile{source, link, list.archive}
			if slices.Contains(all, file) {
				continue
			}
			if err == nil {
				err = checkLink(file.link, all)
			}
			if err != nil {
				return nil, fmt.Errorf("side file %s: %w", item, err)
			}
			all = append(all, file)
		}
	}
	return all, nil
}

// ParseSideFile reads PATH[#LINK], and looks at no file. A path with no scheme is local if local is set. Any other goes to resolve.
func ParseSideFile(item string, local bool, resolve func(string) (hdfsclient.Path, error)) (source hdfsclient.Path, link string, err error) {
	name, link, _ := strings.Cut(item, "#")
	if local && !strings.Contains(name, ":/") {
		source = hdfsclient.LocalPath(name)
		name = source.Path()
	} else {
		source, err = resolve(name)
	}
	return source, filepath.Clean(cmp.Or(link, filepath.Base(name))), err
}

func checkLink(link string, others []sideFile) error {
	if !filepath.IsLocal(link) || link == "." {
		return fmt.Errorf("the link %q is outside the working directory", link)
	}
	// Apache YARN writes links into a shell script, between double quotes.
	if strings.ContainsAny(link, "\"$`\\\n") {
		return fmt.Errorf("the link %q has a character that a shell would act on: add #NAME to choose another", link)
	}
	if slices.Contains(reservedLinks, link) || slices.ContainsFunc(others, func(f sideFile) bool { return f.link == link }) {
		return fmt.Errorf("the name %q is taken: add #NAME to choose another", link)
	}
	return nil
}

// stageSideFile copies a local file into dir. Nodes fetch any other from where it is.
func (s staging) stageSideFile(ctx context.Context, file sideFile, dir hdfsclient.Path) (client.LocalResource, error) {
	path := file.source
	if path.IsLocal() {
		path = dir.Join(file.source.Base()) // the suffix tells a node how to unpack
		if err := s.copyLocal(ctx, file.source.Path(), path); err != nil {
			return client.LocalResource{}, err
		}
	}
	resource, err := s.describe(ctx, path)
	resource.Archive = file.archive
	return resource, err
}

// copyLocal copies a file or a directory, following symbolic links.
func (s staging) copyLocal(ctx context.Context, source string, target hdfsclient.Path) error {
	info, err := os.Stat(source)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		file, err := os.Open(source)
		if err != nil {
			return err
		}
		defer file.Close()
		return s.upload(ctx, file, target, privateFile|info.Mode()&0o100)
	case !info.IsDir():
		return fmt.Errorf("side file %s is neither a file nor a directory", source)
	case hdfsclient.LocalPath(source).Contains(s.root):
		return fmt.Errorf("side file %s holds the staging directory", source)
	}
	entries, err := os.ReadDir(source)
	if err == nil {
		err = s.fs.Mkdirs(ctx, target, privateDir)
	}
	for _, entry := range entries {
		if err == nil {
			err = s.copyLocal(ctx, filepath.Join(source, entry.Name()), target.Join(entry.Name()))
		}
	}
	return err
}
