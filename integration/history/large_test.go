package history_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/dustin/go-humanize"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/internal/counters"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/mrappmaster/history/historytest"
	"github.com/bobbin/bobbin/mrappmaster/journal"
)

// largeJob makes up a job on a cluster that has a worker for every 125 maps. Map 777 fails once.
func largeJob(maps int) *historytest.Story {
	workers, random := maps/125, rand.New(rand.NewPCG(1, 2))
	story := historytest.Begin(ids.Job{ClusterTime: 1, Seq: 7}, owner, 1, maps, workers)
	free, mapsDone := make([]float64, workers), 0.0
	for i := range maps {
		worker := i % workers
		run := historytest.Run{
			Worker: worker, From: max(free[worker], 2), Locality: journal.NodeLocal, Swapped: random.IntN(50) == 0,
			Counters: map[counters.Name]int64{
				counters.InputBytes: 128 << 20, counters.MapInputRecords: 1e6 + random.Int64N(3e5), counters.MapOutputRecords: 1e6, counters.MapOutputBytes: 1e8,
				counters.MapMaterializedBytes: 4e7 + random.Int64N(1e7), counters.SpilledRecords: 1e6, counters.CombineInputRecords: 900, counters.BytesRead("hdfs"): 128 << 20,
			},
		}
		run.To = run.From + 3 + random.Float64()
		if random.IntN(maps) < i/8 {
			run.To, run.Swapped, run.Counters[counters.RemoteReadBytes] = run.To+2, false, 128<<20
			run.Locality = []journal.Locality{journal.RackLocal, journal.RackLocal, journal.OffRack}[random.IntN(3)]
		}
		if i == 777 {
			story.Run(ids.Map, i, historytest.Run{Worker: worker, From: run.From, To: run.From + 1, Failure: "a needle"})
			run.From, run.Backup = run.From+1, true
		}
		story.Run(ids.Map, i, run)
		free[worker], mapsDone = run.To, max(mapsDone, run.To)
	}
	for i := range workers {
		story.Run(ids.Reduce, i, historytest.Run{
			Worker: i, From: 30, Fetched: mapsDone + 5, To: mapsDone + 60 + 20*random.Float64(),
			Counters: map[counters.Name]int64{counters.ReduceInputRecords: 1e8 + random.Int64N(4e7), counters.ReduceShuffleBytes: 5e9},
		})
	}
	story.Finish(mapsDone+81, journal.Succeeded)
	return story
}

// With BOBBIN_TEST_FULL the job has 100,000 maps. With -v this prints how long the page takes.
func TestLargeJob(t *testing.T) {
	maps := 4000
	if os.Getenv("BOBBIN_TEST_FULL") != "" {
		maps = 100_000
	}
	alice, story := userOf(t, cluster.Get(t), owner), largeJob(maps)
	dir, jobs := filepath.Join(t.TempDir(), story.ID.String()), "/tmp/hadoop-yarn/staging/alice/.bobbin/jobs"
	require.NoError(t, story.Write(dir))
	alice.run("fs", "-mkdir", "-p", jobs)
	alice.run("fs", "-put", dir, jobs)

	b, began := alice.open(story.ID.String()), time.Now()
	b.WaitText(".phase", fmt.Sprintf("%s of %[1]s", humanize.Comma(int64(maps))))
	t.Logf("first sight of %d maps: %v", maps, time.Since(began))
	b.Screenshot("large")
	var elements int
	b.Eval(`document.querySelectorAll("*").length`, &elements)
	assert.Less(t, elements, 2500)

	timed := func(what, script string) {
		var millis float64
		b.Eval(`{ const began = performance.now(); `+script+`; new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)))) }`, &millis)
		t.Logf("%s: %.0f ms", what, millis)
	}
	timed("search", `Object.assign(document.querySelector("input[aria-label*=task]"), {value: "needle"}).dispatchEvent(new Event("input"))`)
	b.Wait(`document.querySelectorAll("[aria-label=attempts] tbody tr").length === 1`)
	b.ClickText("[aria-label=attempts] button", "map 777")
	b.WaitText(".attempt", "a needle")
	press := func(key string) string {
		return fmt.Sprintf(`document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: %q}))`, key)
	}
	const chosenWidth = `document.querySelector(".chosen").offsetWidth`
	timed("zoom", press("+"))
	b.Keys("++++")
	b.Wait(chosenWidth + " > 20")
	b.Keys(kb.ArrowRight)
	b.WaitText(".attempt h3", "map 777, try 2")
	timed("next attempt", press("ArrowRight"))
	b.Screenshot("large-zoomed")
	timed("show all", press("0"))
	b.Wait(chosenWidth + " < 20")

	// The pointer finds the same attempt, however small.
	b.Eval(`{
		const {x, y, width, height} = document.querySelector(".chosen").getBoundingClientRect();
		document.activeElement.dispatchEvent(new PointerEvent("pointermove", {clientX: x + width / 2, clientY: y + height / 2}));
	}`, nil)
	b.WaitText(".tip", "Succeeded")

	b.Eval(`{
		const {x, y, width} = document.querySelector(".chosen").getBoundingClientRect();
		for (const [type, clientX] of [["pointerdown", x - 10], ["pointermove", x], ["pointerup", x + width + 10]]) {
			document.activeElement.dispatchEvent(new PointerEvent(type, {pointerId: 1, clientX, clientY: y}));
		}
	}`, nil)
	b.Wait(chosenWidth + " > 100")
}
