package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/browser"
	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/webui"
	"github.com/bobbin/bobbin/rm/client"
)

// markup would make an element, were it not kept as text.
const markup = `</script><marquee>"hi" & 'bye'</marquee>`

func TestUI(t *testing.T) {
	b := browser.Open(t)
	for _, part := range []func(*testing.T, *browser.Browser){signingIn, clusterPages, longLists, outages, standalonePage} {
		part(t, b)
	}
}

func holds(t testing.TB, b *browser.Browser, condition string) {
	t.Helper()
	var value bool
	b.Eval("!!("+condition+")", &value)
	assert.True(t, value, condition)
}

func signingIn(t *testing.T, b *browser.Browser) {
	c := startStanding(t, nil)
	b.Go(c.url + "/cluster")
	b.WaitText(".sign-in", "bobbin ui")
	b.Screenshot("sign-in")

	link := c.link("ann")
	b.Go(link)
	b.WaitText("main", "No applications that you may see")
	b.WaitText(".user", "ann")
	holds(t, b, `location.hash === "#/" && document.cookie === ""`)
	assert.NotContains(t, c.daemon.Log(), link[strings.LastIndex(link, "=")+1:])
	b.Screenshot("overview-empty")

	others := c.run("bob", client.Application{}, "", 0).Attempt.App.String()
	b.Go(c.url + "/#/apps/" + others)
	b.WaitText("h1", "You may not see this")
	b.Go(c.url + "/#/apps/application_1_0001")
	b.WaitText("h1", "Not found")
	b.Screenshot("not-found")
	b.Go(c.url + "/#/nowhere")
	b.WaitText("main", "There is no such page")

	b.ClickText("button", "Sign out")
	b.WaitText("h1", "Sign in")
	b.Go(link)
	b.WaitText(".sign-in", "has been used")
	b.Go(c.link("bob", others))
	b.WaitText(".crumbs", others)

	b.Eval(`localStorage.setItem("bobbin.session", '{"user": "ann", "session": "session.AAAA"}')`, nil)
	b.WaitText(".sign-in", "not one of this cluster's")
}

func clusterPages(t *testing.T, b *browser.Browser) {
	const root = "yarn.scheduler.capacity.root."
	c := startFleet(t, 3, 8, hadoop.Settings{
		root + "queues": "default,prod,research", root + "default.capacity": "20", root + "prod.capacity": "50", root + "research.capacity": "30",
		root + "prod.queues": "etl,reports", root + "prod.etl.capacity": "60", root + "prod.reports.capacity": "40",
		root + "research.maximum-capacity": "40", root + "research.user-limit-factor": "-1", root + "prod.reports.max-parallel-apps": "1",
	})
	b.Go(c.link(owner))
	b.WaitText(".stats", "0 B of 200 GiB")
	c.sicken(10, "1 of 1 local directories is over 90% full: /disk1/nm")
	b.WaitText(".notice", "/disk1/nm")

	require.NoError(t, c.run("ann", client.Application{Name: "word count", Type: "MAPREDUCE"}, "", 0).Finish(t.Context(), client.OutcomeSucceeded, ""))
	broken := c.run("bob", client.Application{Name: markup, Type: markup, Tags: []string{markup}}, "javascript:alert(1)", 0)
	require.NoError(t, broken.Finish(t.Context(), client.OutcomeFailed, "no such column: "+markup+"\n\tat line 2"))
	c.run("ann", client.Application{Name: "sessionize clicks", Type: "SPARK", Queue: "etl"}, "", 40).SetProgress(0.62)
	c.run("cy", client.Application{Name: "weekly revenue", Type: "SPARK", Queue: "reports"}, "", 12).SetProgress(0.2)
	greedy := c.run("bob", client.Application{Name: "train ranker", Type: "SPARK", Queue: "research"}, "http://localhost:4040", 100)
	c.submit(c.as("cy"), client.Application{Name: "monthly revenue", Queue: "reports", Master: client.LaunchSpec{Command: "true"}})
	b.WaitText("main", "max-parallel-apps")
	b.WaitText("main", "62%")
	b.WaitText("main", markup)
	shoot(b, "overview")

	b.Keys("gq")
	b.WaitText("tbody", "57.6 GiB") // which the overview lacks
	b.WaitText("tbody", "research.maximum-capacity")
	assert.Regexp(t, `etl\s+57.6 GiB\s+40 GiB\s+–\s+192 GiB\s+1 running`, b.Text("tbody"))
	shoot(b, "queues")
	b.Click(`[aria-label="Queues in root.prod"]`)
	b.Wait(`!document.querySelector("tbody").innerText.includes("etl")`)

	b.Keys("gn")
	b.Wait(`document.querySelectorAll(".cells a").length === 25`)
	assert.Contains(t, b.Text("tbody tr:first-child"), "/disk1/nm", "trouble comes first")
	shoot(b, "nodes")
	b.ClickText(".rack button", "/rack1")
	b.Wait(`document.querySelectorAll("tbody tr").length === 8`)
	b.Keys("j\r")
	b.WaitText("h1", "127.1.1.1:8041")
	b.WaitText("tbody", "container_")
	b.Screenshot("node")

	b.Keys("ga")
	b.WaitText("tbody", "train ranker")
	holds(t, b, `!document.querySelector("marquee")`)
	shoot(b, "apps")
	b.Resize(420, 800)
	holds(t, b, `document.documentElement.scrollWidth <= innerWidth`)
	b.Screenshot("apps-narrow")
	b.Resize(1360, 860)

	b.Go(c.url + "/#/apps/" + broken.Attempt.App.String())
	b.WaitText(".notice", "no such column: "+markup)
	holds(t, b, `!document.querySelector("marquee, a[href^=javascript]")`)
	b.Screenshot("app-failed")

	b.Go(c.url + "/cluster/app/" + greedy.Attempt.App.String())
	b.WaitText(".notice", "queue root.research holds")
	holds(t, b, `document.querySelector('a[href="http://localhost:4040"]')`)
	shoot(b, "app")
	b.ClickText("button", "Kill")
	b.Wait(`document.activeElement.innerText === "Cancel"`)
	b.Screenshot("kill")
	b.Keys("\r")
	b.Wait(`!document.querySelector("dialog") && document.activeElement.innerText === "Kill"`)
	c.await(rest+"/apps/"+greedy.Attempt.App.String()+"/state", "RUNNING")
	b.Keys("\r\t\r")
	b.WaitText(".notice", "killed by "+owner)
}

// shoot takes screenshots in both themes.
func shoot(b *browser.Browser, name string) {
	b.Screenshot(name)
	b.Dark(true)
	b.Screenshot(name + "-dark")
	b.Dark(false)
}

func longLists(t *testing.T, b *browser.Browser) {
	c := startStanding(t, nil)
	ann := c.as("ann")
	for i := range 120 {
		c.submit(ann, client.Application{Name: fmt.Sprintf("batch %03d", i), Tags: []string{[]string{"even", "odd"}[i%2]}})
	}
	b.Go(c.link("ann"))
	b.WaitText("h1", "Overview")
	b.Keys("ga")
	b.WaitText(".pager", "1–50 of 120")
	b.ClickText(".pager button", "Next")
	b.WaitText("tbody tr:first-child", "batch 069")
	b.ClickText("th button", "Name")
	b.WaitText("tbody tr:first-child", "batch 000")
	b.Keys("/ODD batch")
	b.WaitText(".pager", "1–50 of 60")

	// A new row arrives above the focus, which stays on the same element, as does the text that is selected.
	b.Keys("\r" + strings.Repeat("j", 30))
	b.Eval(`window.held = document.activeElement; getSelection().selectAllChildren(held); window.y = held.getBoundingClientRect().y`, nil)
	c.submit(ann, client.Application{Name: "batch  odd one out"})
	b.WaitText("tbody tr:first-child", "one out")
	holds(t, b, `document.activeElement === held && getSelection().toString() === "batch 061"`)
	holds(t, b, `scrollY > 0 && Math.abs(held.getBoundingClientRect().y - y) < 2`)

	b.Eval(`window.y = scrollY`, nil)
	b.Keys("\r")
	b.WaitText("h1", "batch 061")
	b.Eval(`history.back()`, nil)
	b.WaitText(".pager", "1–50 of 61")
	holds(t, b, `scrollY === y && document.querySelector("input").value === "ODD batch"`)

	b.ClickText(".choices button", "Failed")
	b.ClickText("button", "Clear the filters")
	b.WaitText(".pager", "of 121")

	background := `getComputedStyle(document.body).backgroundColor`
	b.Eval("window.light = "+background, nil)
	b.Click(".half-moon")
	b.Wait(background + " !== light")
	b.Click(".half-moon")
	b.Wait(background + " === light")
	b.Keys("?")
	b.WaitText("dialog", "Next row")
}

func outages(t *testing.T, b *browser.Browser) {
	c := startStanding(t, nil)
	b.Go(c.link(owner))
	b.WaitText("h1", "Overview")
	b.WaitText(".freshness", "Live")
	c.daemon.Stop(patience)
	b.WaitText(".banner", "does not answer")
	b.WaitText(".freshness", "Out of date")
	b.WaitText(".stats", "8 GiB")
	b.Screenshot("stale")
	b.Keys("gq")
	b.WaitText("h1", "could not be loaded")
	require.NoError(t, c.daemon.Restart())
	b.WaitText("tbody", "default") // with the same session
}

func standalonePage(t *testing.T, b *browser.Browser) {
	c := startStanding(t, nil)
	_, document := c.send("ann", "GET /api/apps/"+c.run("ann", client.Application{Name: markup}, "", 0).Attempt.App.String(), "")
	c.daemon.Stop(patience)
	file, err := os.Create(filepath.Join(t.TempDir(), "page.html"))
	require.NoError(t, err)
	defer file.Close()
	unescaped := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(document)
	require.NoError(t, webui.WriteStandalone(file, markup, "app.js", []byte(unescaped)))
	b.Go("file://" + file.Name())
	b.WaitText("h1", markup)
	holds(t, b, `!document.querySelector("marquee") && getComputedStyle(document.querySelector(".stats")).display === "grid"`)
}
