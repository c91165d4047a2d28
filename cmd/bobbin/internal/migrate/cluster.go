package migrate

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
)

// address puts the ResourceManager where the JobTracker was, unless the command line says where.
func (p *Plan) address(overrides *conf.Config) {
	name, address := p.take(keys.JobTracker, "mapreduce.jobtracker.address")
	if overrides.Origin(keys.RMHostname.Name) == keys.CommandLine {
		return
	}
	if name == "" || address == "local" {
		p.faults = append(p.faults, fmt.Errorf("%s names no JobTracker in %s: name the ResourceManager's host with --rm", p.oldDir, keys.JobTracker))
		return
	}
	if _, rest, isURI := strings.Cut(address, "://"); isURI {
		address = strings.TrimSuffix(rest, "/")
	}
	host, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || host == "" {
		p.fault(name, errors.New("want HOST:PORT"))
		return
	}
	p.set(keys.RMHostname.Name, host, "The JobTracker's host (%s). Masters and nodes reach it on ports 8030 and 8031.", name)
	if port != "8030" && port != "8031" {
		p.set(keys.RMAddress.Name, address, "The JobTracker's port, so that -jt in scripts still works. Stop the JobTracker first, or choose with --rm.")
	}
}

// renamed lists the settings that have a new name and the same meaning, and no alias.
var renamed = [][2]string{
	{"mapred.healthChecker.script.path", "yarn.nodemanager.health-checker.script.path"},
	{"mapred.healthChecker.script.args", "yarn.nodemanager.health-checker.script.opts"},
	{"mapred.healthChecker.script.timeout", "yarn.nodemanager.health-checker.timeout-ms"},
	{"mapred.healthChecker.interval", "yarn.nodemanager.health-checker.interval-ms"},
	{"mapred.tasktracker.expiry.interval", "yarn.nm.liveness-monitor.expiry-interval-ms"},
	{"mapred.tasktracker.tasks.sleeptime-before-sigkill", "yarn.nodemanager.sleep-delay-before-sigkill.ms"},
	{"mapreduce.jobtracker.staging.root.dir", keys.StagingDir.Name},
	{"mapreduce.cluster.administrators", "yarn.admin.acl"},
}

func (p *Plan) nodes() {
	for _, pair := range renamed {
		if name, _ := p.take(pair[0]); name != "" {
			text, _ := p.old.Raw(name)
			p.set(pair[1], text, "Was %s.", name)
		}
	}
	if hours := parsed(p, -1, count, "mapred.userlog.retain.hours"); hours >= 0 {
		p.set("yarn.nodemanager.log.retain-seconds", hours*3600, "Was mapred.userlog.retain.hours, %d.", hours)
	}
	if name, _ := p.take("mapreduce.cluster.local.dir"); name != "" {
		text, _ := p.old.Raw(name)
		if strings.Contains(text, "${") && len(conf.SplitList(text)) == 1 {
			text, _ = p.old.Lookup(name) // The variable may hold a list.
		}
		dirs := conf.SplitList(text)
		for i, dir := range dirs {
			dirs[i] = path.Join(dir, "bobbin")
		}
		p.set(keys.NMLocalDirs.Name, strings.Join(dirs, ","), "Beneath each of mapred.local.dir, apart from the TaskTracker's files.")
	}
	if _, isSet := p.old.Lookup("slave.host.name"); isSet {
		p.note("slave.host.name is one machine's name. If others cannot reach a node by its host name, set %s there.", keys.NMHostname.Name)
	}
	if method, _ := p.old.Lookup("hadoop.security.authentication"); strings.EqualFold(strings.TrimSpace(method), "kerberos") {
		p.note("HDFS requires Kerberos: give the ResourceManager a principal and a keytab, as docs/kerberos.md says.")
	}
	p.note("HDFS stays as it is, and must be version 2 or later: Bobbin does not speak to Hadoop 1's NameNode.")
}

func (p *Plan) hostLists() {
	for _, list := range []struct{ old, key, file string }{
		{"mapred.hosts", "yarn.resourcemanager.nodes.include-path", "nodes.include"},
		{"mapred.hosts.exclude", "yarn.resourcemanager.nodes.exclude-path", "nodes.exclude"},
	} {
		if name, location := p.take(list.old); name != "" {
			data, from, err := p.readOld(location)
			if err != nil {
				p.fault(name, err)
			}
			p.files[list.file] = data
			p.set(list.key, list.file, "A copy of %s (%s).", from, name)
		}
	}
	if data, _, err := p.readOld("slaves"); err == nil {
		p.files["workers"] = data
		p.note("The file workers is a copy of slaves, for your own scripts: start `bobbin nm` on each of its hosts.")
	}
}

// readOld reads a file that the old configuration names. If it is not where it
// says, the configuration may be a copy from another machine, so it looks beside the site files.
func (p *Plan) readOld(location string) (data []byte, from string, err error) {
	from = location
	if !filepath.IsAbs(from) {
		from = filepath.Join(p.oldDir, from)
	}
	if data, err = os.ReadFile(from); errors.Is(err, fs.ErrNotExist) {
		from = filepath.Join(p.oldDir, filepath.Base(location))
		data, err = os.ReadFile(from)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("no such file: copy it into %s", p.oldDir)
	}
	return data, from, err
}
