package shuffle

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/ports"
	"github.com/bobbin/bobbin/internal/userdir"
)

// A reducer that takes no stallChunk bytes for stallTimeout loses its connection.
const (
	stallChunk   = 4 << 20
	stallTimeout = 3 * time.Minute
)

// smallSegment is the size below which copying a segment costs less than opening its file.
const smallSegment = 64 << 10

// request is what a reducer asks for.
type request struct {
	job     ids.Job
	reducer int
	maps    []ids.TaskAttempt
}

func parseRequest(r *http.Request) (req request, err error) {
	if !hasVersion(r.Header) {
		return req, errors.New("incompatible shuffle request version")
	}
	query := r.URL.Query()
	if req.job, err = ids.ParseJob(query.Get("job")); err != nil {
		return req, err
	}
	if req.reducer, err = strconv.Atoi(query.Get("reduce")); err != nil || req.reducer < 0 {
		return req, fmt.Errorf("%q is not a reducer's number", query.Get("reduce"))
	}
	for text := range strings.SplitSeq(strings.Join(query["map"], ","), ",") {
		attempt, err := ids.ParseTaskAttempt(text)
		if err != nil {
			return req, err
		}
		req.maps = append(req.maps, attempt)
	}
	return req, nil
}

func (s *service) serve(w http.ResponseWriter, r *http.Request) {
	setVersion(w.Header())
	req, err := parseRequest(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	job, known := s.job(req.job)
	hash := r.Header.Get(urlHashHeader)
	if !known || !equalHashes(hash, urlHash(job.secret, strconv.Itoa(s.port), r.URL.RawQuery)) {
		const reason = "this node has no such job, or the request is not signed with its secret"
		if skipped, ok := s.refusals.Allow(); ok {
			s.log.Warn("refused a request", "from", r.RemoteAddr, "job", req.job, "reason", reason, "unlogged", skipped)
		}
		http.Error(w, reason, http.StatusUnauthorized)
		return
	}
	ports.Admit(r.Context())
	w.Header().Set(replyHashHeader, sign(job.secret, hash))

	segments := make([]segment, len(req.maps))
	var length int64
	for i, attempt := range req.maps {
		if segments[i], err = job.locate(attempt, req.reducer); err != nil {
			http.Error(w, fmt.Sprintf("%s: %v", attempt, err), http.StatusInternalServerError)
			return
		}
		length += int64(len(segments[i].header)) + segments[i].Stored
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(length, 10))
	if err := s.send(w, segments); err != nil {
		// Java's reducers hang up whenever they are short of memory. The short body closes the connection.
		s.log.Debug("map output was not sent whole", "job", req.job, "to", r.RemoteAddr, "error", err)
	}
}

// segment is one reducer's part of a map's data file.
type segment struct {
	Extent
	header []byte
	output *finished
	kept   bool // the output is still open
}

func (j servedJob) locate(attempt ids.TaskAttempt, reducer int) (s segment, err error) {
	s.output = j.kept.get(attempt)
	if s.kept = s.output != nil; !s.kept {
		if s.output, err = openFinished(j.dirs, attempt); err != nil {
			return s, err
		}
		if s.kept = j.kept.keep(attempt, s.output); !s.kept {
			defer s.output.data.Close() // a request may name hundreds
		}
	}
	s.Extent, err = s.output.segment(reducer)
	s.header = segmentHeader{attempt.String(), s.Stored, s.Raw, int64(reducer)}.append(nil)
	return s, err
}

var sendBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 2*smallSegment) }}

// send gathers small segments into few writes, and has the kernel copy the others from their files to the socket.
func (s *service) send(w http.ResponseWriter, segments []segment) error {
	buffer := sendBuffers.Get().(*bufio.Writer)
	defer sendBuffers.Put(buffer)
	defer buffer.Reset(nil)
	buffer.Reset(impatientWriter{w})
	for _, segment := range segments {
		if err := segment.send(w, buffer, s.evictor); err != nil {
			_ = buffer.Flush() // or the reducer would take the sound maps before this one for lost
			return err
		}
	}
	return buffer.Flush()
}

func (s segment) send(w http.ResponseWriter, buffer *bufio.Writer, evictor *evictor) (err error) {
	file, small := s.output.data, s.Stored < smallSegment
	if !s.kept || !small { // sendfile moves the file's offset, so it cannot share one
		if file, err = userdir.Open(s.output.appDir, s.output.name); err != nil {
			return err
		}
		defer func() {
			if err != nil { // it will be asked for again
				s.Extent = Extent{}
			}
			evictor.close(file, s.Extent)
		}()
	}
	_, _ = buffer.Write(s.header) // it keeps its error
	if small {
		_, err = io.CopyN(buffer, io.NewSectionReader(file, s.Offset, s.Stored), s.Stored)
		return err
	}
	if _, err = file.Seek(s.Offset, io.SeekStart); err == nil {
		err = buffer.Flush()
	}
	for left := s.Stored; left > 0 && err == nil; left -= stallChunk {
		if err = renewDeadline(w); err == nil {
			_, err = io.CopyN(w, file, min(left, stallChunk))
		}
	}
	return err
}

func renewDeadline(w http.ResponseWriter) error {
	return http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stallTimeout))
}

// impatientWriter gives each write stallTimeout.
type impatientWriter struct{ reply http.ResponseWriter }

func (w impatientWriter) Write(p []byte) (int, error) {
	if err := renewDeadline(w.reply); err != nil {
		return 0, err
	}
	return w.reply.Write(p)
}
