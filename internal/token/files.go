package token

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/keys"
)

// FileVariable is the environment variable that names a process's credentials file.
// A NodeManager sets it in every container.
const FileVariable = "HADOOP_TOKEN_FILE_LOCATION"

// The files' paths in a configuration directory. They lie one level down, since
// spark-submit sends every file at the top to HDFS and to each container.
const (
	SecretFileName = privateDir + "/bobbin.secret"
	UserFileName   = privateDir + "/bobbin.token"

	privateDir = "private"
)

// ReadFile reads a credentials file.
func ReadFile(path string) (Credentials, error) {
	data, _, err := readAtMost(path, maxCredentials+1)
	if err != nil {
		return Credentials{}, err
	}
	c, err := ParseCredentials(data)
	if err != nil {
		return Credentials{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func readAtMost(path string, limit int64) ([]byte, fs.FileMode, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, 0, err
	}
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return data, info.Mode(), err
}

// WriteFile replaces a file, whole or not at all, with one that only its owner can read.
func (c Credentials) WriteFile(path string) error { return writePrivate(path, c.Marshal(), os.Rename) }

// ReplaceFile is WriteFile for a file that exists, and keeps its owner and mode.
func (c Credentials) ReplaceFile(path string) error { return replace(path, c.Marshal()) }

func writePrivate(path string, data []byte, publish func(from, to string) error) error {
	if dir := filepath.Dir(path); filepath.Base(dir) == privateDir {
		_ = os.Mkdir(dir, 0o700) // if that fails for good, so does the next step
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-")
	if err == nil {
		defer os.Remove(file.Name())
		_, err = file.Write(data)
		if err = errors.Join(err, file.Close()); err == nil {
			err = publish(file.Name(), path)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// FromEnvironment reads the file that FileVariable names. If it is not set there are no credentials.
func FromEnvironment() (Credentials, error) {
	path := os.Getenv(FileVariable)
	if path == "" {
		return Credentials{}, nil
	}
	c, err := ReadFile(path)
	if err != nil {
		return Credentials{}, fmt.Errorf("%s: %w", FileVariable, err)
	}
	return c, nil
}

// FindUser returns a client's token for the ResourceManager. It looks in the
// file that bobbin.token.file names, or else in the environment's credentials
// and then the configuration directory. On Apache YARN, finding none is normal.
//
// The directory's token is passed over if the ResourceManager takes Kerberos: whoever has run kinit means to be that principal.
func FindUser(c *conf.Config) (t Token, found bool, err error) {
	if path := keys.TokenFile.Get(c); path != "" {
		if t, err = readUser(path); err != nil {
			return Token{}, false, c.Invalid(keys.TokenFile.Name, err)
		}
		return t, true, nil
	}
	inherited, err := FromEnvironment()
	if t, found = inherited.Find(KindUser); found || err != nil || c.Dir() == "" || kerberos.ResourceManager.IsSet(c) {
		return t, found, err
	}
	t, err = readUser(filepath.Join(c.Dir(), UserFileName))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) { // it is the token of the cluster's owner
		return Token{}, false, nil
	}
	return t, err == nil, err
}

func readUser(path string) (Token, error) {
	c, err := ReadFile(path)
	t, found := c.Find(KindUser)
	if err == nil && !found {
		err = fmt.Errorf("%s holds no %s; make one with `bobbin token create`", path, KindUser)
	}
	return t, err
}
