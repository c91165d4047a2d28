package program

// Job is a Program as users hold it: with no method that they can call.
type Job interface{ held() Program }

// Handle is a Job, and so is whatever embeds one.
type Handle struct{ program Program }

// NewHandle returns the Handle of a Program.
func NewHandle(p Program) *Handle { return &Handle{p} }

func (h *Handle) held() Program { return h.program }

// Of returns a Job's Program.
func Of(job Job) Program { return job.held() }
