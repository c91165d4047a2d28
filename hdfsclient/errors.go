package hdfsclient

import (
	"errors"
	"io/fs"
	"syscall"
)

var (
	// ErrNotEmpty is why [Client.Remove] refuses a directory.
	ErrNotEmpty = errors.New("directory not empty")
	// ErrInvalidToken says that a delegation token has expired, was cancelled or is unknown. It is an [fs.ErrPermission].
	ErrInvalidToken error = &kindError{fs.ErrPermission, "the delegation token has expired or was cancelled"}
	// ErrNoProxy says that HDFS does not let the client's login act as [Options.User].
	ErrNoProxy = errors.New("HDFS refuses the proxy user")
	// ErrUnknownIssuer is how [Options.KnownIssuersOnly] refuses a token.
	ErrUnknownIssuer = errors.New("the configuration does not name the token's NameNode")
)

var (
	errNotExist error = syscall.ENOENT
	errExist    error = syscall.EEXIST
	errIsDir    error = syscall.EISDIR
	errNotDir   error = syscall.ENOTDIR
)

// kindError has a message of its own and matches a general kind.
type kindError struct {
	kind    error
	message string
}

func (e *kindError) Error() string { return e.message }
func (e *kindError) Unwrap() error { return e.kind }

func unsupported(message string) error { return &kindError{errors.ErrUnsupported, message} }

// missingBeneathFile is for a path that should exist: nothing exists beneath a file.
func missingBeneathFile(err error) error {
	if errors.Is(err, errNotDir) {
		return errNotExist
	}
	return err
}

// pathError returns nil if err is nil.
func pathError(op string, p Path, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: p.String(), Err: err}
}
