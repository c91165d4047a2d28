package shims

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// commands gives, for each program, the commands that are Bobbin's under the same or another name.
var commands = map[string]map[string]string{
	"hadoop": {"fs": "fs", "dfs": "fs", "job": "job"},
	"hdfs":   {"dfs": "fs"},
	"mapred": {"job": "job", "streaming": "streaming"},
	"yarn":   {"application": "application", "app": "application", "logs": "logs", "node": "node", "queue": "queue", "rmadmin": "rmadmin"},
}

// examples are the programs of Hadoop's examples jar that Bobbin has, with the same arguments.
var examples = []string{"grep", "pi", "sleep", "teragen", "terasort", "teravalidate", "wordcount"}

// DefaultReducersFlag gives word count Hadoop's one reducer, since a script may read only part-r-00000.
const DefaultReducersFlag = "default-reducers"

// The jars are known by their names, and need not exist: scripts name them by an old version's path.
var (
	streamingJar = regexp.MustCompile(`^hadoop.*streaming.*\.jar$`)
	examplesJar  = regexp.MustCompile(`^hadoop.*(examples|[-.]tests?\b).*\.jar$`)
)

// Translate returns the arguments of the bobbin command that does what one of Hadoop's programs would.
func Translate(program string, args []string) ([]string, error) {
	var confDir []string
	for len(args) > 1 && (args[0] == "--config" || args[0] == "--loglevel") {
		if args[0] == "--config" {
			confDir = []string{"--conf-dir=" + args[1]}
		}
		args = args[2:]
	}
	names := append(slices.Collect(maps.Keys(commands[program])), "version")
	takesJars := program == "hadoop" || program == "yarn"
	if takesJars {
		names = append(names, "jar")
	}
	slices.Sort(names)
	if len(args) == 0 || !slices.Contains(names, args[0]) {
		usage := fmt.Sprintf("Usage: %s [--config DIR] COMMAND\nThis is Bobbin, whose %[1]s has the commands %s.", program, strings.Join(names, ", "))
		if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
			usage = fmt.Sprintf("ERROR: %s is not a command here.\n%s", args[0], usage)
		}
		return nil, errors.New(usage)
	}
	command, args := args[0], args[1:]
	switch command {
	case "version":
		return []string{"version"}, nil
	case "jar":
		var err error
		if command, args, err = programIn(args); err != nil {
			return nil, err
		}
	default:
		command = commands[program][command]
	}
	return slices.Concat([]string{command}, confDir, args), nil
}

// programIn returns the command that stands for `jar JAR ARGS`, and its arguments.
func programIn(args []string) (command string, rest []string, err error) {
	if len(args) == 0 {
		return "", nil, errors.New("RunJar jarFile [mainClass] args")
	}
	jar, args := filepath.Base(args[0]), args[1:]
	switch {
	case streamingJar.MatchString(jar):
		// A glob such as hadoop-streaming*.jar may match the same jar under two names.
		for len(args) > 0 && streamingJar.MatchString(filepath.Base(args[0])) {
			args = args[1:]
		}
		return "streaming", args, nil
	case !examplesJar.MatchString(jar):
		return "", nil, fmt.Errorf("%s is a Java program, and this command is Bobbin's, which has no JVM.\n%s", jar, javaAdvice)
	case len(args) == 0:
		return "", nil, fmt.Errorf("an example program must be given as the first argument: %s", strings.Join(examples, ", "))
	case !slices.Contains(examples, args[0]):
		return "", nil, fmt.Errorf("of Hadoop's example programs Bobbin has %s, and not %s.\n%s", strings.Join(examples, ", "), args[0], javaAdvice)
	case args[0] == "wordcount":
		return args[0], append([]string{"--" + DefaultReducersFlag + "=1"}, args[1:]...), nil
	}
	return args[0], args[1:], nil
}

const javaAdvice = `To run a Java job on this cluster, submit it with Hadoop 3's own client:
  HADOOP_CONF_DIR=<this cluster's> HADOOP_TOKEN_FILE_LOCATION=<your token> /path/to/hadoop-3/bin/hadoop jar JAR ARGS
The NodeManagers need JAVA_HOME and HADOOP_HOME: see docs/compatibility.md.`
