package task

import (
	"time"

	"github.com/bobbin/bobbin/internal/ids"
)

// Standing is what a running attempt has last told its master of its [Progress].
type Standing struct {
	Attempt   ids.TaskAttempt
	Score     float64    `json:",omitempty"`
	Status    string     `json:",omitempty"`
	Fetched   time.Time  `json:",omitzero"`
	HeavyKeys []HeavyKey `json:",omitempty"`
}

// Phase counts the tasks of one type.
type Phase struct {
	Total, Done, Running, Waiting int
	Score                         float64 // the share of the phase's work that is done, from 0 to 1
}
