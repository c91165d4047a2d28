package hadoop

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/colinmarc/hdfs/v2"
	krb5client "github.com/jcmturner/gokrb5/v8/client"
	krb5config "github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
)

// Security shapes a Kerberized HDFS, which runs on loopback with a KDC of its own. The zero value gives Hadoop's
// defaults, with SASL to the DataNodes.
type Security struct {
	// RPC and Transfer are hadoop.rpc.protection and dfs.data.transfer.protection; "authentication" if empty.
	RPC, Transfer string
	// AES lets DataNodes encrypt with AES-CTR, and not only with SASL's own cipher.
	AES bool
	// PrivilegedPorts puts DataNodes on a port below 1024, where they do without SASL. Transfer is then unset.
	PrivilegedPorts bool
	// TokenRenewal is how long a delegation token lasts unless it is renewed, and TokenLifetime how long in any case.
	TokenRenewal, TokenLifetime time.Duration
	// BlockTokenLifetime is in whole minutes, as Hadoop counts it.
	BlockTokenLifetime time.Duration
	// KDC, unless nil, is another HDFS's, whose realm this one joins.
	KDC *KDC
}

// The daemons' principals. The first is HDFS's superuser, and the second may act for any user.
const (
	hdfsPrincipal = "hdfs/localhost"
	yarnPrincipal = "yarn/localhost"
	webPrincipal  = "HTTP/localhost"

	privilegedPort = "1004"
)

// secure starts the KDC, gives the cluster's Client the superuser's ticket, and returns the settings for HDFS and YARN.
func (h *HDFS) secure(ctx context.Context, s Security) (_ Settings, err error) {
	if h.KDC = s.KDC; h.KDC == nil {
		if h.KDC, err = StartKDC(ctx); err != nil {
			return nil, err
		}
		h.cleanups = append(h.cleanups, func() { _ = h.KDC.Close() })
	}
	if h.Client, err = h.As(hdfsPrincipal); err != nil {
		return nil, err
	}
	settings := s.settings()
	for _, login := range []struct{ principal, principalKey, keytabKey string }{
		{hdfsPrincipal, "dfs.namenode.kerberos.principal", "dfs.namenode.keytab.file"},
		{hdfsPrincipal, "dfs.datanode.kerberos.principal", "dfs.datanode.keytab.file"},
		{webPrincipal, "dfs.web.authentication.kerberos.principal", "dfs.web.authentication.kerberos.keytab"},
		{webPrincipal, "hadoop.http.authentication.kerberos.principal", "hadoop.http.authentication.kerberos.keytab"},
		{yarnPrincipal, "yarn.resourcemanager.principal", "yarn.resourcemanager.keytab"},
		{yarnPrincipal, "yarn.nodemanager.principal", "yarn.nodemanager.keytab"},
	} {
		settings[login.principalKey] = login.principal + "@" + realm
		if settings[login.keytabKey], err = h.KDC.Keytab(login.principal); err != nil {
			return nil, err
		}
	}
	settings["dfs.namenode.kerberos.principal"] = "hdfs/_HOST@" + realm // Workers have addresses, but no names.
	return settings, nil
}

func (s Security) settings() Settings {
	settings := Settings{
		"hadoop.security.authentication": "kerberos",
		"hadoop.security.authorization":  "true",
		"hadoop.rpc.protection":          cmp.Or(s.RPC, "authentication"),
		"hadoop.proxyuser.yarn.hosts":    Localhost,
		"hadoop.proxyuser.yarn.groups":   "*",
		"dfs.block.access.token.enable":  "true",
		// This spares DataNodes a certificate for their web port. They demand SASL all the same.
		"ignore.secure.ports.for.testing": "true",
	}
	if !s.PrivilegedPorts {
		settings["dfs.data.transfer.protection"] = cmp.Or(s.Transfer, "authentication")
	}
	if s.AES {
		settings["dfs.encrypt.data.transfer.cipher.suites"] = "AES/CTR/NoPadding"
	}
	for key, value := range map[string]time.Duration{
		"dfs.namenode.delegation.token.renew-interval": s.TokenRenewal / time.Millisecond,
		"dfs.namenode.delegation.token.max-lifetime":   s.TokenLifetime / time.Millisecond,
		"dfs.block.access.token.lifetime":              s.BlockTokenLifetime / time.Minute,
	} {
		if value > 0 {
			settings[key] = strconv.FormatInt(int64(value), 10)
		}
	}
	return settings
}

// privilegedAddr is where a DataNode on a host takes transfers without SASL.
func privilegedAddr(host string) (string, error) {
	addr := net.JoinHostPort(host, privilegedPort)
	l, err := net.Listen("tcp", addr)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return addr, l.Close()
}

// As returns the cluster's Client as a user. Under Kerberos that is a principal, and the Client's Env holds its ticket.
func (c *cluster) As(user string) (Client, error) {
	client := c.Client
	if c.KDC == nil {
		client.User = user
		return client, nil
	}
	cache, err := c.KDC.Kinit(user)
	client.Env = slices.Concat(client.Env, c.KDC.Env(cache)) // The last value of a name holds.
	return client, err
}

// logInAdmin gives the library's client the superuser's ticket.
func (h *HDFS) logInAdmin(opts *hdfs.ClientOptions) error {
	path, err := h.KDC.Kinit(hdfsPrincipal)
	if err != nil {
		return err
	}
	cache, err := credentials.LoadCCache(path)
	if err != nil {
		return err
	}
	config, err := krb5config.Load(h.KDC.ConfFile)
	if err != nil {
		return err
	}
	opts.KerberosServicePrincipleName, opts.DataTransferProtection = hdfsPrincipal, h.Settings["dfs.data.transfer.protection"]
	opts.KerberosClient, err = krb5client.NewFromCCache(cache, config)
	return err
}

//go:embed testdata/SecureIOUtils.java
var secureIOUtils []byte

// secure adapts YARN to a Kerberized HDFS. Hadoop's native library and its setuid launcher are not among its jars, so
// containers run as the NodeManager's user, and a class that comes first on every class path does without the library.
func (y *YARN) secure(ctx context.Context, h *HDFS) error {
	y.KDC, y.Env = h.KDC, h.Env
	source := filepath.Join(y.Dir, "SecureIOUtils.java")
	if err := os.WriteFile(source, secureIOUtils, 0o644); err != nil {
		return err
	}
	return succeed(exec.CommandContext(ctx, filepath.Join(y.JavaHome, "bin", "javac"), "-proc:none", "-cp", y.Lib+"/*", "-d", y.ConfDir, source))
}
