package client

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/bobbin/bobbin/internal/pb/yarnpb"
)

// LogDir stands for the container's log directory, in a command or an environment value.
const LogDir = "<LOG_DIR>"

// LaunchSpec says what runs in a container.
type LaunchSpec struct {
	// Command is run by bash in the container's own directory. The node first
	// expands it, and each value in Env, as if between double quotes.
	Command string
	Env     map[string]string
	// Files are fetched first, and linked into the directory under these names.
	Files map[string]LocalResource
	// ServiceData goes to the node's auxiliary services, by name.
	ServiceData map[string][]byte
	// Credentials reach the container in the file that HADOOP_TOKEN_FILE_LOCATION names.
	// [Client.Submit] and [Master.Start] add the application's HDFS tokens.
	Credentials Credentials
}

// LocalResource is a file that a node fetches for a container, and caches.
type LocalResource struct {
	URL        string // such as hdfs://namenode:8020/apps/tool; the path is literal, with no % escapes
	Size       int64
	ModTime    time.Time // the node refuses a file whose time differs, to the millisecond
	Archive    bool      // unpack it
	Visibility Visibility
}

// Visibility says who shares a node's copy of a file.
type Visibility int

// The visibilities. A file that is visible to all must be readable by all.
const (
	VisibleToApplication Visibility = iota
	VisibleToUser
	VisibleToAll
)

var visibilities = map[Visibility]yarnpb.LocalResourceVisibility{
	VisibleToApplication: yarnpb.LocalResourceVisibility_APPLICATION,
	VisibleToUser:        yarnpb.LocalResourceVisibility_PRIVATE,
	VisibleToAll:         yarnpb.LocalResourceVisibility_PUBLIC,
}

func (s LaunchSpec) proto() (*yarnpb.ContainerLaunchContext, error) {
	m := &yarnpb.ContainerLaunchContext{Command: []string{s.Command}, Tokens: s.Credentials.Marshal()}
	for name, value := range s.Env {
		m.Environment = append(m.Environment, &yarnpb.StringStringMap{Key: &name, Value: &value})
	}
	for name, data := range s.ServiceData {
		m.ServiceData = append(m.ServiceData, &yarnpb.StringBytesMap{Key: &name, Value: data})
	}
	for name, file := range s.Files {
		resource, err := file.proto()
		if err != nil {
			return nil, fmt.Errorf("file %s: %w", name, err)
		}
		m.LocalResources = append(m.LocalResources, &yarnpb.StringLocalResourceMap{Key: &name, Value: resource})
	}
	return m, nil
}

// qualifiedPath matches a scheme with any authority, and a path.
var qualifiedPath = regexp.MustCompile(`(?s)^([a-zA-Z][\w+.-]*:(?://[^/]*)?)(/.*)$`)

func (r LocalResource) proto() (*yarnpb.LocalResource, error) {
	parts := qualifiedPath.FindStringSubmatch(r.URL)
	if parts == nil {
		return nil, fmt.Errorf("%q needs a scheme and an absolute path, as in hdfs://namenode:8020/dir/file", r.URL)
	}
	root, err := url.Parse(parts[1] + "/")
	if err != nil {
		return nil, err
	}
	location := &yarnpb.URL{Scheme: &root.Scheme, File: &parts[2], Port: new(int32(-1))}
	if root.Host != "" {
		location.Host = new(root.Hostname())
	}
	if port, err := strconv.ParseUint(root.Port(), 10, 16); err == nil {
		location.Port = new(int32(port))
	}
	kind := yarnpb.LocalResourceType_FILE
	if r.Archive {
		kind = yarnpb.LocalResourceType_ARCHIVE
	}
	return &yarnpb.LocalResource{
		Resource: location, Size: &r.Size, Timestamp: new(r.ModTime.UnixMilli()),
		Type: &kind, Visibility: visibilities[r.Visibility].Enum(),
	}, nil
}
