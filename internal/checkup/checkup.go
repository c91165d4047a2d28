// Package checkup is the facts that the daemons gather for `bobbin doctor`.
//
// The ResourceManager asks each node for its [Vitals], and then has each try some
// of the other nodes' ports and some DataNodes. A node takes these orders from the
// ResourceManager alone, so no user chooses what it connects to.
package checkup

import "time"

// The paths of the ResourceManager's route, and of a node's two.
const (
	Path       = "/api/checkup"
	VitalsPath = "/api/vitals"
	TrialsPath = "/api/trials"
)

// Report is the ResourceManager's answer.
type Report struct {
	Time      time.Time  `json:"time"`
	Version   string     `json:"version"`
	Nodes     []Node     `json:"nodes"`
	DataNodes []DataNode `json:"dataNodes"`
	// HDFSError says why there are no DataNodes, if the cluster has HDFS.
	HDFSError string `json:"hdfsError,omitempty"`
	// NoProxy means that the error is that HDFS does not let the ResourceManager act as the caller.
	NoProxy bool `json:"noProxy,omitempty"`
}

// Node is what is known of one node.
type Node struct {
	Address string `json:"address"`
	Host    string `json:"host"`
	State   string `json:"state"`
	Health  string `json:"health,omitempty"`
	// Error says why the rest is missing.
	Error string `json:"error,omitempty"`
	Vitals
	// Skew is how far its clock is ahead of the ResourceManager's, at the least.
	Skew   time.Duration `json:"skew"`
	Trials []Trial       `json:"trials"`
}

// Vitals is what a node says of itself.
type Vitals struct {
	Time       time.Time      `json:"time"`
	Version    string         `json:"version"`
	Ports      map[string]int `json:"ports"` // by listener
	DiskFaults []string       `json:"diskFaults"`
	// Refusal says why it would run no container for the user who asks.
	Refusal string `json:"refusal,omitempty"`
}

// DataNode is a DataNode as the NameNode knows it.
type DataNode struct {
	Host    string `json:"host"`
	IP      string `json:"ip"`
	Address string `json:"address"`
}

// Trial is a connection that a node is to make, and then how that went.
type Trial struct {
	// Listener is a key of a node's Ports, or OfDataNode.
	Listener string `json:"listener"`
	Address  string `json:"address"`
	Error    string `json:"error,omitempty"`
}

// OfDataNode is the Listener of a trial of a DataNode.
const OfDataNode = "DataNode"
