package hadoop

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// A KDC is MIT's Kerberos server for one realm, on loopback. It is safe for concurrent use.
// Its principals may have tickets for a day, and renew them for a week.
type KDC struct {
	Realm    string
	Addr     string
	Dir      string // holds its database, and the keytabs and ticket caches
	ConfFile string // a krb5.conf that names this KDC alone, and looks nothing up in DNS
	Daemon   *Daemon

	keytabs sync.Mutex
}

const realm = "BOBBIN.TEST"

// krb5Conf serves clients and the KDC alike. It takes the realm, the KDC's address and its directory.
const krb5Conf = `[libdefaults]
	default_realm = %[1]s
	dns_lookup_kdc = false
	dns_lookup_realm = false
	dns_canonicalize_hostname = false
	rdns = false
[kdcdefaults]
	kdc_listen = %[2]s
	kdc_tcp_listen = %[2]s
[realms]
	%[1]s = {
		kdc = %[2]s
		database_name = %[3]s/principals
		key_stash_file = %[3]s/stash
		max_renewable_life = 7d
	}
[logging]
	kdc = STDERR
`

// StartKDC makes a realm with no principals, and returns once its KDC answers.
func StartKDC(ctx context.Context) (*KDC, error) { return StartKDCOf(ctx, realm) }

// StartKDCOf is StartKDC for a realm of another name.
func StartKDCOf(ctx context.Context, realm string) (*KDC, error) {
	for _, tool := range []string{"krb5kdc", "kdb5_util", "kadmin.local", "kinit"} {
		if _, err := exec.LookPath(kerberosTool(tool)); err != nil {
			return nil, fmt.Errorf("%w: install MIT Kerberos (apt install krb5-kdc krb5-admin-server krb5-user): %w", ErrUnavailable, err)
		}
	}
	dir, err := os.MkdirTemp("", "kdc-")
	if err != nil {
		return nil, err
	}
	k := &KDC{Realm: realm, Addr: FreeAddr(Localhost), Dir: dir, ConfFile: filepath.Join(dir, "krb5.conf")}
	if err := k.start(ctx); err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

// SharedKDC declares a shared KDC, for tests that need no secured HDFS. That has its own.
func SharedKDC() *Shared[*KDC] {
	return Share(func(ctx context.Context, _ *Distribution) (*KDC, error) { return StartKDC(ctx) })
}

func (k *KDC) start(ctx context.Context) (err error) {
	// Containers that run as other users read the configuration.
	if err := errors.Join(os.Chmod(k.Dir, 0o755), os.WriteFile(k.ConfFile, fmt.Appendf(nil, krb5Conf, k.Realm, k.Addr, k.Dir), 0o644)); err != nil {
		return err
	}
	if err := succeed(k.command("kdb5_util", "create", "-s", "-P", "master key")); err != nil {
		return err
	}
	if k.Daemon, err = StartDaemon(k.command("krb5kdc", "-n"), filepath.Join(k.Dir, "kdc.log")); err != nil {
		return err
	}
	return k.Daemon.AwaitLog(ctx, "commencing operation")
}

// kerberosTool also looks where Debian puts the server's programs, which is not on a plain user's path.
func kerberosTool(name string) string {
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	return filepath.Join("/usr/sbin", name)
}

func (k *KDC) command(tool string, args ...string) *exec.Cmd {
	cmd := exec.Command(kerberosTool(tool), args...)
	cmd.Env = append(Environ(), "KRB5_CONFIG="+k.ConfFile, "KRB5_KDC_PROFILE="+os.DevNull)
	return cmd
}

// Admin runs a command of kadmin, such as "modprinc -maxlife 5s ada". Its words are split at blanks.
func (k *KDC) Admin(query string) error {
	return succeed(k.command("kadmin.local", strings.Fields(query)...))
}

// Keytab returns the path of a file with a principal's keys. It makes the principal, unless Admin has.
func (k *KDC) Keytab(principal string) (string, error) {
	k.keytabs.Lock()
	defer k.keytabs.Unlock()
	file := filepath.Join(k.Dir, url.QueryEscape(strings.ReplaceAll(principal, "/", "_"))+".keytab")
	if _, err := os.Stat(file); err == nil {
		return file, nil
	}
	if k.Admin("getprinc "+principal) != nil {
		if err := k.Admin("addprinc -randkey " + principal); err != nil {
			return "", err
		}
	}
	return file, k.Admin("ktadd -norandkey -k " + file + " " + principal)
}

// Kinit logs a principal in, making it as Keytab does, and returns the path of a new ticket cache.
func (k *KDC) Kinit(principal string, flags ...string) (string, error) {
	keytab, err := k.Keytab(principal)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(k.Dir, "login-")
	if err != nil {
		return "", err
	}
	cache := filepath.Join(dir, "cache")
	return cache, succeed(k.command("kinit", append(flags, "-k", "-t", keytab, "-c", cache, principal)...))
}

// Env is the NAME=value pairs with which a process, Java's too, uses this KDC and a ticket cache. With "" it has no ticket.
func (k *KDC) Env(cache string) []string {
	if cache == "" {
		cache = filepath.Join(k.Dir, "no-cache")
	}
	return []string{"KRB5_CONFIG=" + k.ConfFile, "KRB5CCNAME=FILE:" + cache, "JAVA_TOOL_OPTIONS=-Djava.security.krb5.conf=" + k.ConfFile}
}

// Close kills the KDC and deletes its files.
func (k *KDC) Close() error {
	if k.Daemon != nil {
		k.Daemon.Kill()
	}
	return os.RemoveAll(k.Dir)
}
