package doctor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/keys"
)

// patience bounds each check. A job would wait longer, but the doctor is asked what is wrong now.
const patience = 10 * time.Second

// Examine runs every check that can be run. cfg is nil if it could not be read, and loadErr says what is wrong with it.
func Examine(ctx context.Context, cfg *conf.Config, loadErr error) (f Findings) {
	f.checkConfiguration(cfg, loadErr)
	if cfg == nil {
		return f
	}
	if kerberos.Enabled(cfg) {
		loggedIn := f.checkLogin(ctx, cfg)
		f.checkKeytabs(ctx, cfg)
		if !loggedIn { // each other check would say so again
			return f
		}
	}
	f.checkCluster(ctx, cfg)
	return f
}

func (f *Findings) checkConfiguration(cfg *conf.Config, loadErr error) {
	c := f.check("configuration")
	if loadErr != nil {
		for line := range strings.Lines(loadErr.Error()) {
			c.add(Fault, "correct the file or the value that is named", "%s", strings.TrimSpace(line))
		}
	}
	if cfg == nil {
		return
	}
	for _, name := range keys.Mistyped(cfg) {
		c.add(Warning, cmp.Or(keys.Suggest(name), "remove it; 'bobbin conf reference' lists the keys"), "%s, from %s, is not one of Bobbin's keys", name, cfg.Origin(name))
	}
	if _, set := cfg.Lookup(keys.JobTracker); set && !keys.RMHostname.IsSet(cfg) && !keys.RMAddress.IsSet(cfg) && !keys.RMHighAvailability.Get(cfg) {
		c.add(Warning, "run 'bobbin conf migrate'", "it names a JobTracker and no ResourceManager")
	}
	c.otherwise("%s", cmp.Or(cfg.Dir(), "the defaults, since there is no --conf-dir or HADOOP_CONF_DIR"))
}

// checkFiles does what a submission does: it writes in the staging directory, and reads that back.
func (f *Findings) checkFiles(ctx context.Context, cfg *conf.Config, user string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c, files := f.check("file system"), hdfsclient.New(cfg, hdfsclient.Options{User: user})
	defer files.Close()
	root, err := files.Resolve("/")
	if err == nil {
		_, err = files.Stat(ctx, root)
	}
	if err != nil {
		c.fail(fmt.Sprintf("start the NameNode, or set %s to its RPC address, which is the one that 'hdfs getconf -confKey %[1]s' prints", keys.DefaultFS.Name), err)
		return
	}
	staging, err := files.Resolve(keys.StagingDir.Get(cfg))
	if err == nil {
		err = writeAndRead(ctx, files, staging)
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		c.add(Fault, fmt.Sprintf("as the superuser, make %s with mode 1777; or set %s", staging.Path(), keys.StagingDir.Name), "%s cannot stage jobs: %v", files.User(), err)
	case err != nil:
		c.add(Fault, "see that the NameNode is out of safe mode, and that this machine can reach the DataNodes; if it needs their names for that, set dfs.client.use.datanode.hostname",
			"cannot write and read a file: %v", err)
	}
	if home, err := files.Resolve("."); err == nil && !home.IsLocal() {
		if _, err := files.Stat(ctx, home); errors.Is(err, fs.ErrNotExist) {
			c.add(Warning, fmt.Sprintf("as the superuser, run 'bobbin fs -mkdir -p %s' and 'bobbin fs -chown %s %[1]s'", home.Path(), files.User()),
				"%s has no home directory, to which relative paths belong", files.User())
		}
	}
	if kerberos.Enabled(cfg) { // Without it, anyone can be anyone in any case.
		c.checkKeepers(ctx, cfg, files)
	}
	c.otherwise("%s can write and read under %s", files.User(), staging)
}

func writeAndRead(ctx context.Context, files *hdfsclient.Client, staging hdfsclient.Path) error {
	home, err := files.MakeHome(ctx, staging)
	if staging.IsLocal() { // where files are the process's own, whoever the cluster takes it for
		err = files.Mkdirs(ctx, home, 0o700)
	}
	if err != nil {
		return err
	}
	text := []byte(rand.Text())
	probe := home.Join(".doctor-" + string(text))
	if err := files.WriteFile(ctx, probe, text, hdfsclient.CreateOptions{}); err != nil {
		return err
	}
	read, err := files.ReadFile(ctx, probe)
	if err == nil && !bytes.Equal(read, text) {
		err = fmt.Errorf("%s holds other bytes than were written", probe)
	}
	return errors.Join(err, files.Remove(ctx, probe))
}
