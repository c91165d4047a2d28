package nm

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/nm/internal/disks"
	"github.com/bobbin/bobbin/nm/internal/logdirs"
	"github.com/bobbin/bobbin/nm/internal/script"
)

var (
	inheritedVariables = conf.List("yarn.nodemanager.env-whitelist", []string{
		"JAVA_HOME", "HADOOP_COMMON_HOME", "HADOOP_HDFS_HOME", "HADOOP_CONF_DIR", "CLASSPATH_PREPEND_DISTCACHE",
		"HADOOP_YARN_HOME", "HADOOP_HOME", "HADOOP_MAPRED_HOME", "PATH", "LANG", "TZ",
	}, "The variables of the NodeManager's environment that containers inherit, unless they set their own.")
	adminVariables = conf.List("yarn.nodemanager.admin-env", nil,
		"NAME=VALUE settings that every container gets, in place of its own.")
	homeDir = conf.String("yarn.nodemanager.user-home-dir", "/home/", "The value of HOME in containers.")
)

// markVariable names a file in the working directory, and so tells whose a process is.
const markVariable = token.FileVariable

// writeScript is the step of a launch that writes the credentials and launch_container.sh.
func (l *launch) writeScript() error {
	credentials := l.spec.GetTokens()
	if len(credentials) == 0 {
		credentials = token.Credentials{}.Marshal() // Java insists on reading the file
	}
	return l.inWorkDir(func(workDir *os.Root) error {
		text, err := script.Launch{
			Inherited: l.inheritedEnv(), Fixed: l.fixedEnv(), Env: l.ownEnv(),
			Commands: l.spec.GetCommand(), LogDir: l.logDirs[0],
		}.Script()
		if err != nil {
			return err
		}
		return cmp.Or(writeNew(workDir, tokensFile, credentials, 0o600), writeNew(workDir, scriptFile, text, 0o700))
	})
}

// writeNew refuses whatever another of the user's containers has put in the file's place.
func writeNew(dir *os.Root, name string, content []byte, mode os.FileMode) error {
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return cmp.Or(err, file.Close())
}

func (l *launch) inheritedEnv() map[string]string {
	env := map[string]string{}
	for _, name := range inheritedVariables.Get(l.node.conf) {
		if value, ok := l.node.hadoopVariable(name); ok {
			env[name] = value
		}
	}
	return env
}

// hadoopVariable returns a variable of the node's environment, or else what Hadoop's
// scripts would have set it to. Java's default class paths are made of these.
func (n *NodeManager) hadoopVariable(name string) (value string, ok bool) {
	if value, ok = os.LookupEnv(name); ok {
		return value, true
	}
	switch name {
	case "HADOOP_COMMON_HOME", "HADOOP_HDFS_HOME", "HADOOP_YARN_HOME", "HADOOP_MAPRED_HOME":
		return os.LookupEnv("HADOOP_HOME")
	case "HADOOP_CONF_DIR":
		return n.conf.Dir(), n.conf.Dir() != ""
	}
	return "", false
}

func (l *launch) ownEnv() map[string]string {
	env := map[string]string{}
	for _, variable := range l.spec.GetEnvironment() {
		env[variable.GetKey()] = variable.GetValue()
	}
	for _, setting := range adminVariables.Get(l.node.conf) {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	return env
}

func (l *launch) fixedEnv() map[string]string {
	env := map[string]string{
		"CONTAINER_ID":          l.ID.String(),
		"NM_HOST":               l.node.host,
		"NM_PORT":               strconv.Itoa(l.node.port),
		"NM_HTTP_PORT":          strconv.Itoa(l.node.webPort),
		"LOCAL_DIRS":            strings.Join(disks.Under(l.localRoots, dirOf(l.App)), ","),
		"LOCAL_USER_DIRS":       strings.Join(disks.Under(l.localRoots, userDirOf(l.App)), "/,") + "/",
		"LOG_DIRS":              strings.Join(l.logDirs, ","),
		"USER":                  l.User,
		"LOGNAME":               l.User,
		"HOME":                  homeDir.Get(l.node.conf),
		"PWD":                   l.workDir,
		"LOCALIZATION_COUNTERS": l.localizationCounters(),
		"PRELAUNCH_OUT":         filepath.Join(l.logDirs[0], logdirs.PrelaunchOut),
		"PRELAUNCH_ERR":         filepath.Join(l.logDirs[0], logdirs.PrelaunchErr),
		keys.NMBindHostVariable: l.node.bindHost,
		token.FileVariable:      filepath.Join(l.workDir, tokensFile),
	}
	for name, service := range l.node.services {
		env["NM_AUX_SERVICE_"+name] = base64.StdEncoding.EncodeToString(service.Metadata())
	}
	return env
}

func (l *launch) localizationCounters() string {
	var bytesMissed, bytesCached, filesMissed, filesCached int64
	for _, lease := range l.leases {
		if lease.Cached {
			bytesCached, filesCached = bytesCached+lease.Size, filesCached+1
		} else {
			bytesMissed, filesMissed = bytesMissed+lease.Size, filesMissed+1
		}
	}
	return fmt.Sprintf("%d,%d,%d,%d,%d", bytesMissed, bytesCached, filesMissed, filesCached, l.localizing.Milliseconds())
}
