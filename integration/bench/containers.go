package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"slices"
	"time"

	"github.com/bobbin/bobbin/integration/bobbin"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/client"
	"github.com/bobbin/bobbin/rm/load"
)

const (
	// askedAtOnce keeps Apache's scheduler busy between the master's calls.
	askedAtOnce = 1000
	lapTime     = 2 * time.Second
	// A JVM needs some laps to compile its scheduler.
	apacheWarmLaps = 6
)

// wideNode has room for what is asked and for what is on its way back.
var wideNode = hadoop.Settings{
	"yarn.nodemanager.resource.memory-mb":  fmt.Sprint(4 * askedAtOnce * 1024),
	"yarn.nodemanager.resource.cpu-vcores": fmt.Sprint(4 * askedAtOnce),
}

// Apache's Capacity scheduler grants either on heartbeats or from threads of its own. Each way is tuned here.
var apacheTunings = []struct {
	name     string
	settings hadoop.Settings
}{
	{"Apache, on heartbeats", hadoop.Settings{
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms":                  "5",
		"yarn.scheduler.capacity.per-node-heartbeat.maximum-container-assignments": "-1",
		"yarn.scheduler.capacity.per-node-heartbeat.maximum-offswitch-assignments": fmt.Sprint(askedAtOnce),
	}},
	{"Apache, asynchronous", hadoop.Settings{
		"yarn.scheduler.capacity.schedule-asynchronously.enable":                   "true",
		"yarn.scheduler.capacity.schedule-asynchronously.scheduling-interval-ms":   "0",
		"yarn.scheduler.capacity.schedule-asynchronously.maximum-pending-backlogs": fmt.Sprint(askedAtOnce),
	}},
}

// containerLoop is the row in which one master asks for containers and releases them unused, as fast as it can.
// Each ResourceManager has one real node, and a cluster of its own.
func containerLoop(target float64) measurement {
	return func(ctx context.Context, l *lab) ([]result, error) {
		ours, err := l.loopOnBobbin(ctx)
		if err != nil {
			return nil, err
		}
		var results []result
		for _, tuning := range apacheTunings {
			theirs, err := l.loopOnApache(ctx, tuning.settings)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", tuning.name, err)
			}
			results = append(results, result{
				Work: "containers for one master, best lap",
				Ours: figure{Unit: perSecond, Values: samples{ours}}, Theirs: figure{Name: tuning.name, Unit: perSecond, Values: samples{theirs}},
			}.atLeast(ours/theirs, target))
		}
		return results, nil
	}
}

func (l *lab) loopOnBobbin(ctx context.Context) (float64, error) {
	c, err := bobbin.Start(ctx, bobbin.Options{HDFS: l.hdfs, Hosts: []string{hadoop.Host(0)}, Settings: wideNode})
	if err != nil {
		return 0, err
	}
	defer c.Close()
	cfg, err := client.LoadConfig(c.ConfDir)
	if err != nil {
		return 0, err
	}
	secret, err := token.LoadSecret(cfg)
	if err != nil {
		return 0, err
	}
	return l.loop(ctx, cfg, client.Options{Token: new(secret.Issue(token.User{Name: "bench", Issued: time.Now()}))}, 1)
}

func (l *lab) loopOnApache(ctx context.Context, tuning hadoop.Settings) (float64, error) {
	y, err := hadoop.StartYARN(ctx, l.hdfs.Distribution, hadoop.YARNOptions{Settings: wideNode.With(tuning), FullSpeed: true})
	if err != nil {
		return 0, err
	}
	defer y.Close()
	// By default it logs several lines for each container.
	var quieted bool
	err = y.ResourceManager.Await(ctx, "its web server", func() bool {
		response, err := http.Get("http://" + y.Settings["yarn.resourcemanager.webapp.address"] + "/logLevel?log=org.apache.hadoop&level=WARN")
		if err == nil {
			quieted = response.Body.Close() == nil && response.StatusCode == http.StatusOK
		}
		return err == nil
	})
	if !quieted {
		return 0, errors.Join(err, errors.New("it refused to lower its log level"))
	}
	cfg, err := client.LoadConfig(y.ConfDir)
	if err != nil {
		return 0, err
	}
	return l.loop(ctx, cfg, client.Options{}, apacheWarmLaps)
}

// loop returns the containers a second of the best lap, since a JVM may still be gaining speed.
func (l *lab) loop(ctx context.Context, cfg *client.Config, user client.Options, warmLaps int) (float64, error) {
	submitter, err := client.New(cfg, user)
	if err != nil {
		return 0, err
	}
	defer submitter.Close()
	master, err := load.StartMaster(ctx, cfg, submitter, "default")
	if err != nil {
		return 0, err
	}
	defer master.Close()
	rates := make([]float64, warmLaps+l.repeats)
	for i := range rates {
		if rates[i], err = lap(ctx, master); err != nil {
			return 0, err
		}
	}
	log.Printf("containers a second: %.0f to warm up, then %.0f", rates[:warmLaps], rates[warmLaps:])
	return slices.Max(rates[warmLaps:]), nil
}

// lap runs from one grant to another, so that no batch counts in part.
func lap(ctx context.Context, master *client.Master) (rate float64, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	demand := client.Demand{Priority: 1, Resource: client.Resource{MemoryMB: 1024, VCores: 1}, Count: askedAtOnce}
	master.Ask(demand)
	start, granted := time.Now(), 0
	for {
		select {
		case <-ctx.Done():
			return 0, fmt.Errorf("waiting for containers: %w", ctx.Err())
		case update, open := <-master.Updates():
			if !open {
				return 0, master.Err()
			}
			if len(update.Granted) == 0 {
				continue
			}
			ids := make([]client.ContainerID, len(update.Granted))
			for i, c := range update.Granted {
				ids[i] = c.ID
			}
			master.Release(ids...)
			master.Ask(demand)
			if granted += len(ids); time.Since(start) >= lapTime {
				return float64(granted) / time.Since(start).Seconds(), nil
			}
		}
	}
}
