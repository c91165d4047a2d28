package cluster

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
)

// siteFile is one of Hadoop's configuration files, and the keys that belong in it.
type siteFile struct {
	name     string
	prefixes []string
}

// siteFiles is in the order of writing: once yarn-site.xml is there, all are.
var siteFiles = []siteFile{
	{"core-site.xml", nil},
	{"hdfs-site.xml", []string{"dfs."}},
	{"mapred-site.xml", []string{"mapreduce.", "yarn.app.mapreduce."}},
	{"yarn-site.xml", []string{"yarn.", "bobbin."}},
}

// SiteFileOf returns the name of the file that a key belongs in.
func SiteFileOf(key string) string {
	for _, file := range siteFiles {
		if slices.ContainsFunc(file.prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			return file.name
		}
	}
	return siteFiles[0].name
}

// hasSiteFiles reports whether dir holds any of Hadoop's site files.
func hasSiteFiles(dir string) bool {
	return slices.ContainsFunc(siteFiles, func(file siteFile) bool {
		_, err := os.Lstat(filepath.Join(dir, file.name))
		return err == nil
	})
}

// writeSiteFiles writes the settings into dir, each in the site file where
// Hadoop's tools look for it. It replaces each file whole.
func writeSiteFiles(cfg *conf.Config, dir string) error {
	cfg = forJava(cfg)
	for _, file := range siteFiles {
		var text bytes.Buffer
		if err := cfg.WriteSiteXML(&text, func(key string) bool { return SiteFileOf(key) == file.name }); err != nil {
			return err
		}
		path := filepath.Join(dir, file.name)
		if err := os.WriteFile(path+".new", text.Bytes(), modeOf(cfg, file)); err != nil {
			return err
		}
		if err := os.Rename(path+".new", path); err != nil {
			return err
		}
	}
	return nil
}

// modeOf keeps a file that holds a password from the machine's other users.
func modeOf(cfg *conf.Config, file siteFile) os.FileMode {
	for name, shown := range cfg.Shown() {
		if SiteFileOf(name) == file.name && strings.Contains(shown, conf.Redacted) {
			return 0o640
		}
	}
	return 0o644
}

// IssueToken returns a user's token for the ResourceManager that cfg names.
func IssueToken(cfg *conf.Config, secret token.Secret, user token.User) token.Token {
	issued := secret.Issue(user)
	issued.Service = token.UserService(keys.RMAddresses(cfg, keys.RMAddress)...)
	return issued
}

func ownersToken(cfg *conf.Config, secret token.Secret) token.Token {
	return IssueToken(cfg, secret, token.User{Name: ownerOf(cfg), Issued: time.Now()})
}

// ownerOf returns the name by which HDFS knows whoever runs this process.
func ownerOf(cfg *conf.Config) string {
	files := hdfsclient.New(cfg, hdfsclient.Options{})
	defer files.Close()
	return files.User()
}

// WriteToken stores a token in a file that Bobbin's and Hadoop's clients read.
func WriteToken(path string, t token.Token) error {
	return token.Credentials{Tokens: map[string]token.Token{t.Service: t}}.WriteFile(path)
}

// Configure writes a new cluster's site files, its secret and its owner's token into dir.
// It refuses a directory that has site files or a secret.
func Configure(cfg *conf.Config, dir string) error {
	if hasSiteFiles(dir) {
		return fmt.Errorf("%s already holds a configuration: choose another directory, and pass this one as --conf-dir to start from it", dir)
	}
	cfg = withoutInherited(cfg)
	files := hdfsclient.New(cfg, hdfsclient.Options{})
	defer files.Close()
	if _, err := files.Resolve("/"); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := WriteCredentials(cfg, dir); err != nil {
		return err
	}
	return writeSiteFiles(cfg, dir)
}

// WriteCredentials writes a new secret, and its owner's token, into dir.
func WriteCredentials(cfg *conf.Config, dir string) error {
	secret := token.NewSecret()
	if err := secret.Write(filepath.Join(dir, token.SecretFileName)); err != nil {
		return err
	}
	return WriteToken(filepath.Join(dir, token.UserFileName), ownersToken(cfg, secret))
}
