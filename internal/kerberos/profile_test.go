package kerberos

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// likeRHEL and likeDebian have what those systems' stock files have. DIR stands for their directory.
const (
	likeRHEL = `# A comment.
includedir DIR/krb5.conf.d/

[logging]
    default = FILE:/var/log/krb5libs.log
[libdefaults]
    dns_lookup_realm = false
    dns_lookup_kdc = false
    ticket_lifetime = 24h
    dns_canonicalize_hostname = fallback
    qualify_shortname = ""
    default_realm = ONE.TEST  # ours
    default_ccache_name = KEYRING:persistent:%{uid}
[realms]
 ONE.TEST = {
     kdc = 127.0.0.1
     auth_to_local = RULE:[2:$1](a=b){2}s/x/y/
     kdc = [::1]:750
 }
[domain_realm]
 .one.test = ONE.TEST
 odd.one.test = TWO.TEST
`
	likeDebian = `[libdefaults]
	default_realm = TWO.TEST
	clockskew = 90
; Another comment.
	v4_name_convert = {
		host = {
			rcmd = host
		}
	}
	fcc-mit-ticketflags = true
[realms]
	TWO.TEST =
	{
		kdc = tcp/127.0.0.2:89
	}*
`
)

func profileOf(t *testing.T, files map[string]string) (*profile, error) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "krb5.conf.d"), 0o700))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "DIR", dir)), 0o600))
	}
	t.Setenv("KRB5_CONFIG", strings.ReplaceAll("DIR/absent:DIR/krb5.conf:DIR/second.conf", "DIR", dir))
	return loadProfile()
}

func TestProfilesAsPeopleHaveThem(t *testing.T) {
	t.Setenv("KRB5CCNAME", "")
	for name, saved := range map[string]func(string) string{
		"clean":   func(text string) string { return text },
		"Windows": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", " \r\n") },
	} {
		p, err := profileOf(t, map[string]string{
			"krb5.conf": saved(likeRHEL), "second.conf": saved(likeDebian),
			"krb5.conf.d/crypto-policies":    saved("[libdefaults]\npermitted_enctypes = aes256-cts-hmac-sha384-192 camellia256-cts-cmac aes256-cts-hmac-sha1-96"),
			"krb5.conf.d/kcm_default_ccache": saved("[libdefaults]\n default_ccache_name = KCM:"),
			"krb5.conf.d/a.conf.rpmsave":     "[libdefaults]\ndefault_realm = OLD.TEST",
		})
		require.NoError(t, err, name)
		assert.Equal(t, "ONE.TEST", p.defaultRealm())
		assert.Equal(t, []string{"127.0.0.1:88", "[::1]:750"}, p.kdcs(t.Context(), "ONE.TEST"))
		assert.Equal(t, []string{"127.0.0.2:89"}, p.kdcs(t.Context(), "TWO.TEST"))
		assert.Equal(t, 90*time.Second, p.clockSkew())
		assert.False(t, p.mayLookUpKDCs())
		for host, realm := range map[string]string{"A.b.one.test": "ONE.TEST", "odd.one.test": "TWO.TEST", "one.test": "", "": ""} {
			assert.Equal(t, realm, p.realmOf(host), host)
		}
		ciphers, err := p.ciphers()
		assert.NoError(t, err)
		assert.Equal(t, []int32{20, 18}, ciphers)
		_, err = p.cachePath()
		assert.ErrorContains(t, err, "the ticket cache is KCM:,")
	}
}

func TestTheCacheIsFoundAsKinitFindsIt(t *testing.T) {
	for _, c := range []struct{ variable, configured, want string }{
		{"", "", fmt.Sprint("/tmp/krb5cc_", os.Getuid())},
		{"", "FILE:/run/%{uid}/cc", fmt.Sprintf("/run/%d/cc", os.Getuid())},
		{"/a/b:c", "KCM:", "/a/b:c"},
		{"FILE:/a", "KCM:", "/a"},
	} {
		t.Setenv("KRB5CCNAME", c.variable)
		path, err := (&profile{values: map[string][]string{"libdefaults default_ccache_name": {c.configured}}}).cachePath()
		assert.NoError(t, err)
		assert.Equal(t, c.want, path)
	}
}

func TestABadProfileIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"[libdefaults]\n\ndefault_realm ONE.TEST": `krb5.conf:3: want NAME = VALUE, and found "default_realm ONE.TEST"`,
		"[realms]\n}":           "krb5.conf:2: want",
		"include DIR/krb5.conf": "nested more than 8 deep",
		"includedir DIR/none":   "none: no such file",
		"\xff\xfe[\x00l\x00":    "is not UTF-8 text",
	} {
		_, err := profileOf(t, map[string]string{"krb5.conf": text})
		assert.ErrorContains(t, err, want)
	}
}

func TestATicketGranterIsNamedAsMITNamesIt(t *testing.T) {
	assert.Equal(t, nametype.KRB_NT_SRV_INST, ticketGranter("ONE.TEST", "TWO.TEST").wire().NameType)
	assert.Equal(t, nametype.KRB_NT_PRINCIPAL, parsePrincipal("ada", "ONE.TEST").wire().NameType)
}

func TestPatternsAreHadoopsGlobs(t *testing.T) {
	for pattern, want := range map[string]bool{"*": true, "{nn,hdfs}/*@A.TEST": true, "nn/n[0-9]@*": true, "nn/n[!1]@*": false, "nn/*@B.TEST": false, "nn": false} {
		assert.Equal(t, want, matches(pattern, "nn/n1@A.TEST"), pattern)
	}
}
