// Command custommaster is a whole YARN application: it runs its arguments as a
// command in three containers. One binary is the submitter and the master.
//
//	CGO_ENABLED=0 go build ./examples/custommaster
//	HADOOP_CONF_DIR=/etc/bobbin ./custommaster echo hello
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/rm/client"
)

const (
	containers = 3
	// masterVariable is set in the master's container.
	masterVariable = "CUSTOM_MASTER"
	toLogs         = " 1>" + client.LogDir + "/stdout 2>" + client.LogDir + "/stderr"
)

var size = client.Resource{MemoryMB: client.ApacheMinimumMB, VCores: 1}

func main() {
	part := submit
	if os.Getenv(masterVariable) != "" {
		part = lead
	}
	if len(os.Args) < 2 {
		log.Fatal("usage: custommaster COMMAND [ARGUMENT...]")
	}
	if err := part(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

// submit starts the master, and waits for the application to end.
func submit(ctx context.Context, command []string) error {
	cfg, err := client.LoadConfig(os.Getenv("HADOOP_CONF_DIR"))
	if err != nil {
		return err
	}
	rm, err := client.New(cfg, client.Options{})
	if err != nil {
		return err
	}
	defer rm.Close()
	id, _, err := rm.NewApplication(ctx)
	if err != nil {
		return err
	}

	fs := hdfsclient.New(cfg, hdfsclient.Options{User: rm.User()})
	defer fs.Close()
	dir, err := fs.Resolve("." + id.String()) // on HDFS, in the user's home directory
	if err != nil {
		return err
	}
	defer fs.RemoveAll(ctx, dir) //nolint:errcheck // The outcome matters more.
	files, err := stage(ctx, fs, dir, cfg)
	if err != nil {
		return err
	}

	err = rm.Submit(ctx, client.Application{
		ID: id, Name: "custom master", Resource: size,
		Master: client.LaunchSpec{
			Command: "exec ./master " + client.Quote(command...) + toLogs,
			Env:     map[string]string{masterVariable: "true"},
			Files:   files,
		},
	})
	if err != nil {
		return err
	}
	var report client.Report
	for report, err = range rm.Watch(ctx, id) {
		if err != nil {
			return err
		}
	}
	if report.Outcome != client.OutcomeSucceeded {
		return fmt.Errorf("%v %s: %s", id, report.Outcome, report.Diagnostics)
	}
	fmt.Println(id, report.Outcome)
	return nil
}

// stage puts this program and the configuration where nodes can fetch them.
func stage(ctx context.Context, fs *hdfsclient.Client, dir hdfsclient.Path, cfg *client.Config) (map[string]client.LocalResource, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	program, err := os.ReadFile(self)
	var site bytes.Buffer
	if err := errors.Join(err, cfg.WriteXML(&site), fs.Mkdirs(ctx, dir, 0o700)); err != nil {
		return nil, err
	}
	files := map[string]client.LocalResource{}
	for name, content := range map[string][]byte{"master": program, "yarn-site.xml": site.Bytes()} {
		path := dir.Join(name)
		if err := fs.WriteFile(ctx, path, content, hdfsclient.CreateOptions{}); err != nil {
			return nil, err
		}
		info, err := fs.Stat(ctx, path)
		if err != nil {
			return nil, err
		}
		files[name] = client.LocalResource{URL: path.String(), Size: info.Size, ModTime: info.ModTime}
	}
	return files, nil
}

// lead is the master.
func lead(ctx context.Context, command []string) error {
	cfg, err := client.LoadConfig(".")
	if err != nil {
		return err
	}
	master, err := client.Register(ctx, cfg, client.Registration{})
	if err != nil {
		return err
	}
	defer master.Close()
	if err := runAll(ctx, master, client.LaunchSpec{Command: client.Quote(command...) + toLogs}); err != nil {
		return master.Finish(ctx, client.OutcomeFailed, err.Error())
	}
	return master.Finish(ctx, client.OutcomeSucceeded, "")
}

func runAll(ctx context.Context, master *client.Master, spec client.LaunchSpec) error {
	master.Ask(client.Demand{Resource: size, Count: containers})
	started, succeeded := map[client.ContainerID]bool{}, 0
	for update := range master.Updates() {
		for _, container := range update.Granted {
			if len(started) == containers {
				master.Release(container.ID)
				continue
			}
			if _, err := master.Start(ctx, container, spec); err != nil {
				return err
			}
			started[container.ID] = true
		}
		for _, status := range update.Completed {
			if !started[status.ID] {
				continue
			}
			if status.ExitStatus != 0 {
				return fmt.Errorf("%v exited with %d: %s", status.ID, status.ExitStatus, status.Diagnostics)
			}
			if succeeded++; succeeded == containers {
				return nil
			}
		}
	}
	return master.Err()
}
