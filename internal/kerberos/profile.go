package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
)

const (
	maxFileSize     = 16 << 20
	maxIncludeDepth = 8
)

// profile is krb5.conf. gokrb5's own reader refuses RHEL's stock file, and follows no include.
type profile struct {
	files string
	// values has each relation's, in order, under its section, subsections and name, joined by spaces.
	values map[string][]string
	// failures has, by address, when each KDC last gave no answer, or was out of service.
	failures sync.Map
}

// loadProfile reads the files that KRB5_CONFIG lists, or /etc/krb5.conf. As in MIT's library, they need not exist.
func loadProfile() (*profile, error) {
	p := &profile{files: cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"), values: map[string][]string{}}
	for _, path := range filepath.SplitList(p.files) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := p.read(path, 0); err != nil {
			return nil, fault(BadConfiguration, "correct the file, or name another in KRB5_CONFIG", "%v", err)
		}
	}
	return p, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is over the limit of %d bytes", path, maxFileSize)
	}
	return data, err
}

func (p *profile) read(path string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("includes are nested more than %d deep", maxIncludeDepth)
	}
	data, err := readFile(path)
	if err != nil {
		return err
	}
	if slices.Contains(data, 0) {
		return fmt.Errorf("%s is not UTF-8 text", path)
	}
	var place []string
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\t", " ").Replace(string(data))
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, " #")
		if place, err = p.readLine(strings.TrimSpace(line), place, depth); err != nil {
			return fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	return nil
}

// readLine takes the section and subsections that a line is in, and returns those of the next.
func (p *profile) readLine(line string, place []string, depth int) ([]string, error) {
	word, rest, _ := strings.Cut(line, " ")
	name, value, isRelation := strings.Cut(line, "=")
	name, value = strings.Trim(name, " *"), strings.TrimSpace(value)
	switch {
	case line == "" || line[0] == '#' || line[0] == ';':
	case word == "include":
		return place, p.read(strings.TrimSpace(rest), depth+1)
	case word == "includedir":
		return place, p.readDir(strings.TrimSpace(rest), depth+1)
	case line[0] == '[':
		return []string{strings.ToLower(strings.Trim(line, "[] *"))}, nil
	case place == nil || line == "{":
	case line[0] == '}' && len(place) > 1:
		return place[:len(place)-1], nil
	case !isRelation || len(place) > maxIncludeDepth:
		return nil, fmt.Errorf("want NAME = VALUE, and found %.80q", line)
	case value == "{" || value == "": // then the brace is on the next line
		return append(place, name), nil
	default:
		key := strings.Join(place, " ") + " " + strings.ToLower(name)
		p.values[key] = append(p.values[key], strings.Trim(value, `"`))
	}
	return place, nil
}

// includable leaves out the backups that editors and package managers leave in a directory.
var includable = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)

func (p *profile) readDir(dir string, depth int) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if err == nil && !entry.IsDir() && includable.MatchString(entry.Name()) {
			err = p.read(filepath.Join(dir, entry.Name()), depth)
		}
	}
	return err
}

// first returns a relation's value, or "". The first that was read wins.
func (p *profile) first(key string) string { return cmp.Or(p.values[key]...) }

func (p *profile) defaultRealm() string { return p.first("libdefaults default_realm") }

// realmOf returns the realm that [domain_realm] puts a host in, or "".
func (p *profile) realmOf(host string) string {
	for name := strings.ToLower(host); name != ""; {
		if realm := p.first("domain_realm " + name); realm != "" {
			return realm
		}
		if name[0] == '.' {
			name = name[1:]
		} else {
			name = name[strings.IndexByte(name+".", '.'):]
		}
	}
	return ""
}

func (p *profile) mayLookUpKDCs() bool {
	value := cmp.Or(p.first("libdefaults dns_lookup_kdc"), p.first("libdefaults dns_fallback"))
	return !slices.Contains([]string{"false", "no", "n", "nil", "off", "0"}, strings.ToLower(value))
}

func (p *profile) clockSkew() time.Duration {
	value := p.first("libdefaults clockskew")
	if seconds, err := strconv.Atoi(value); err == nil {
		return time.Duration(seconds) * time.Second
	}
	skew, _ := time.ParseDuration(value)
	return cmp.Or(skew, 5*time.Minute)
}

// aes is the ciphers that a session may use, in MIT's order.
var aes = []int32{etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96, etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128}

// ciphers returns those of aes that are permitted. A Java server that reads the same file would refuse others.
func (p *profile) ciphers() (permitted []int32, err error) {
	list := cmp.Or(p.first("libdefaults permitted_enctypes"), "default")
	for word := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(list), ",", " ")) {
		name, named := strings.TrimLeft(word, "+-"), aes
		if name != "default" && name != "aes" {
			named = []int32{etypeID.ETypesByName[name]}
		}
		permitted = slices.DeleteFunc(permitted, func(id int32) bool { return slices.Contains(named, id) })
		if word[0] != '-' && slices.Contains(aes, named[0]) {
			permitted = append(permitted, named...)
		}
	}
	if len(permitted) == 0 {
		return nil, fault(UnsupportedCipher, "add aes256-cts-hmac-sha1-96", "permitted_enctypes in %s has no AES cipher", p.files)
	}
	return permitted, nil
}
