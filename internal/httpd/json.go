package httpd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/cespare/xxhash/v2"
)

type statusError struct {
	status int
	error
}

func (e statusError) Unwrap() error { return e.error }

// Errorf returns an error that a handler's caller gets with an HTTP status.
func Errorf(status int, format string, args ...any) error {
	return statusError{status, fmt.Errorf(format, args...)}
}

// withStatus gives err a status, unless it has one.
func withStatus(status int, err error) error {
	if _, has := errors.AsType[statusError](err); has {
		return err
	}
	return statusError{status, err}
}

// StatusOf returns the status of an error from [Errorf] or [ReadError], and 500 for any other.
func StatusOf(err error) int {
	known, _ := errors.AsType[statusError](err)
	return cmp.Or(known.status, http.StatusInternalServerError)
}

// errorBody is an error as Hadoop's web services word it.
type errorBody struct {
	RemoteException struct {
		Exception     string `json:"exception"`
		Message       string `json:"message"`
		JavaClassName string `json:"javaClassName"`
	}
}

var exceptions = map[int]string{
	http.StatusBadRequest: "BadRequestException",
	http.StatusForbidden:  "ForbiddenException",
	http.StatusNotFound:   "NotFoundException",
}

func writeError(w http.ResponseWriter, err error) {
	var body errorBody
	e, status := &body.RemoteException, StatusOf(err)
	e.Message, e.Exception = err.Error(), cmp.Or(exceptions[status], "WebAppException")
	e.JavaClassName = "org.apache.hadoop.yarn.webapp." + e.Exception
	if status == http.StatusUnauthorized {
		w.Header().Add("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// ReadError returns nil for a response that is a success. Otherwise it reads the body, and returns what that says.
func ReadError(response *http.Response) error {
	if response.StatusCode/100 == 2 {
		return nil
	}
	var body errorBody
	_ = json.NewDecoder(io.LimitReader(response.Body, maxBodyBytes)).Decode(&body) // else the status is all there is
	return Errorf(response.StatusCode, "%s", cmp.Or(body.RemoteException.Message, response.Status))
}

// WriteJSON answers with a value, or with 304 if the caller has it already.
func WriteJSON(w http.ResponseWriter, r *http.Request, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	WriteTagged(w, r, "application/json", append(body, '\n'))
	return nil
}

// WriteTagged answers with a body and its ETag, or with 304 if the caller has it already.
func WriteTagged(w http.ResponseWriter, r *http.Request, contentType string, body []byte) {
	tag := fmt.Sprintf(`W/"%x"`, xxhash.Sum64(body))
	w.Header().Set("ETag", tag)
	if r.Method == http.MethodGet && r.Header.Get("If-None-Match") == tag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(body) // a caller who has gone needs no answer
}

// ReadJSON reads a request's body into value.
func ReadJSON(r *http.Request, value any) error {
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return Errorf(http.StatusRequestEntityTooLarge, "the request's body is over %d bytes", maxBodyBytes)
	}
	if err == nil {
		err = json.Unmarshal(body, value)
	}
	if err != nil {
		return Errorf(http.StatusBadRequest, "the request's body is not the JSON expected: %w", err)
	}
	return nil
}
