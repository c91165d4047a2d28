package hdfsclient

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/bobbin/bobbin/hdfsclient/internal/datanode"
	"github.com/bobbin/bobbin/internal/ipc"
)

var (
	errKerberos       = unsupported("HDFS requires Kerberos: set hadoop.security.authentication=kerberos, as its own configuration does")
	errEncryptionZone = unsupported("encryption zones are not supported")
)

// translate gives a NameNode's exception the cause that the local disk would report.
func translate(err error) error {
	if errors.Is(err, ipc.ErrOldServer) {
		return unsupported(err.Error())
	}
	remote, ok := errors.AsType[*ipc.RemoteError](err)
	if !ok {
		return err
	}
	message := remote.Error()
	says := func(text string) bool { return strings.Contains(message, text) }
	switch remote.Class[strings.LastIndexByte(remote.Class, '.')+1:] {
	case "FileNotFoundException":
		if says("Path is not a file") {
			return errIsDir
		}
		return &kindError{fs.ErrNotExist, message}
	case "FileAlreadyExistsException", "AlreadyBeingCreatedException":
		return errExist
	case "ParentNotDirectoryException":
		return errNotDir
	case "PathIsNotEmptyDirectoryException":
		return ErrNotEmpty
	case "UnknownCryptoProtocolVersionException":
		return errEncryptionZone
	case "SecretManager$InvalidToken":
		return fmt.Errorf("%w: %s", ErrInvalidToken, message)
	case "AuthorizationException":
		if says("is not allowed to impersonate") || says("Unauthorized connection for super-user") {
			return fmt.Errorf("%w: %s; see hadoop.proxyuser.NAME.hosts and .groups on the NameNode", ErrNoProxy, message)
		}
		return &kindError{fs.ErrPermission, message}
	case "AccessControlException":
		switch {
		case says("SIMPLE authentication is not enabled"):
			return errKerberos
		case says("is not a directory"):
			return errNotDir
		}
		return &kindError{fs.ErrPermission, message}
	case "IOException":
		if says("must both be directories") { // A rename between a file and a directory.
			return errExist
		}
		if says(" minReplication") { // It found nowhere to put a block.
			return &kindError{datanode.ErrNone, message}
		}
	}
	return err
}
