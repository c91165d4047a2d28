package submit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/mapreduce/internal/commit"
	"github.com/bobbin/bobbin/mapreduce/internal/program"
	"github.com/bobbin/bobbin/mapreduce/internal/split"
)

var sharedLocalPaths = conf.Bool("bobbin.fs.local.shared", false,
	"Whether the local paths that a job names lead to the same files on every node, as on NFS.")

// checked is what the checks of a job found out.
type checked struct {
	site      site
	staging   staging
	sideFiles []sideFile
	paths     []hdfsclient.Path // the inputs, and any output
}

// check refuses a job that cannot work, and fits its containers to the cluster.
func (s Submitter) check(ctx context.Context, prog program.Program, cfg *conf.Config) (plan checked, err error) {
	if err := cfg.Check(); err != nil {
		return plan, err
	}
	if plan.staging, err = stagingOf(cfg, s.FS); err != nil {
		return plan, err
	}
	inputs, output, err := s.qualify(cfg)
	if err != nil {
		return plan, err
	}

	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return prog.Check(groupCtx, program.Env{Conf: cfg, FS: s.FS}) })
	group.Go(func() (err error) {
		plan.site, err = survey(groupCtx, s.RM)
		return err
	})
	group.Go(func() (err error) {
		plan.sideFiles, err = sideFilesOf(groupCtx, cfg, s.FS)
		return err
	})
	group.Go(func() error { return s.FS.CheckWritable(groupCtx, plan.staging.root) })
	if !output.IsZero() {
		group.Go(func() error { return s.FS.CheckWritable(groupCtx, output) })
		group.Go(func() error {
			if commit.Overwrite.Get(cfg) {
				return s.checkReplaceable(groupCtx, cfg, output, inputs, plan.staging)
			}
			return s.checkAbsent(groupCtx, output)
		})
	}
	if err := group.Wait(); err != nil {
		return plan, err
	}

	plan.paths = slices.DeleteFunc(append(inputs, output), hdfsclient.Path.IsZero)
	if err := s.checkNodes(ctx, cfg, plan); err != nil {
		return plan, err
	}
	return plan, plan.site.fit(cfg)
}

// checkNodes refuses paths that the nodes cannot see, the staging directory among them, and a binary that they cannot run.
func (s Submitter) checkNodes(ctx context.Context, cfg *conf.Config, plan checked) error {
	elsewhere := plan.site.hostElsewhere(ctx)
	paths := append(slices.Clip(plan.paths), plan.staging.shared)
	if i := slices.IndexFunc(paths, hdfsclient.Path.IsLocal); i >= 0 && elsewhere != "" && !sharedLocalPaths.Get(cfg) {
		return fmt.Errorf("%s is on this machine's disk, which node %s cannot see: put it on HDFS (--fs hdfs://NAMENODE), "+
			"or pass -D %s=true if every node mounts it", paths[i], elsewhere, sharedLocalPaths.Name)
	}
	return s.Binary.checkRuns(cfg, elsewhere == "" && len(plan.site.nodes) > 0)
}

// qualify resolves the job's paths. The output is stored so, since the master has another working directory.
func (s Submitter) qualify(cfg *conf.Config) (inputs []hdfsclient.Path, output hdfsclient.Path, err error) {
	for _, list := range program.Inputs(cfg) {
		for _, text := range hdfsclient.SplitPathList(list) {
			input, err := s.FS.ResolvePattern(text)
			if err != nil {
				return nil, output, err
			}
			inputs = append(inputs, input)
		}
	}
	if text := keys.OutputDir.Get(cfg); text != "" {
		if output, err = s.FS.Resolve(text); err != nil {
			return nil, output, err
		}
		keys.OutputDir.Set(cfg, output.String())
	}
	return inputs, output, nil
}

func (s Submitter) checkAbsent(ctx context.Context, output hdfsclient.Path) error {
	_, err := s.FS.Stat(ctx, output)
	if err == nil {
		return commit.Exists(output)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// checkReplaceable refuses to overwrite a directory that holds what the job reads.
func (s Submitter) checkReplaceable(ctx context.Context, cfg *conf.Config, output hdfsclient.Path, inputs []hdfsclient.Path, staging staging) error {
	needed := []hdfsclient.Path{staging.root}
	for _, input := range inputs {
		matches, _ := s.FS.Glob(ctx, input) // the program's own check reports a bad input
		if slices.ContainsFunc(matches, func(match hdfsclient.FileInfo) bool { return match.Path.Contains(output) }) {
			// A recursive input reads what lies in the output too.
			files, _ := split.List(ctx, program.Env{Conf: cfg, FS: s.FS}, []string{input.String()})
			matches = append(matches, files...)
		}
		for _, match := range matches {
			needed = append(needed, match.Path)
		}
	}
	if i := slices.IndexFunc(needed, output.Contains); i >= 0 {
		return fmt.Errorf("overwriting %s would delete %s, which the job reads", output, needed[i])
	}
	return nil
}
