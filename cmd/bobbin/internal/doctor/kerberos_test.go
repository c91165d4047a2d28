package doctor

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
)

func TestEachFaultOfKerberosIsNamedWithItsFix(t *testing.T) {
	kdc, err := hadoop.StartKDC(t.Context())
	hadoop.Check(t, err)
	defer kdc.Close()
	t.Setenv("KRB5_CONFIG", kdc.ConfFile)
	must := func(path string, err error) string {
		require.NoError(t, err)
		return path
	}
	examine := func(t *testing.T, settings ...string) string {
		cfg := conf.New()
		for _, setting := range append(settings, "hadoop.security.authentication=kerberos", "yarn.app.mapreduce.am.staging-dir="+t.TempDir()) {
			name, value, _ := strings.Cut(setting, "=")
			cfg.Set(name, value, "the test")
		}
		var out strings.Builder
		Examine(t.Context(), cfg, nil).Print(&out, func(text any) string { return fmt.Sprint(text) })
		return out.String()
	}
	expect := func(finding, fix string, settings ...string) {
		t.Helper()
		assert.Regexp(t, finding+`.*\n +Fix: .*`+fix, examine(t, settings...))
	}

	t.Setenv("KRB5CCNAME", kdc.Dir+"/none")
	expect("FAULT +Kerberos +no ticket", "run kinit")
	t.Setenv("KRB5CCNAME", "KCM:")
	expect("FAULT +Kerberos +unsupported cache type", "export KRB5CCNAME")
	t.Setenv("KRB5CCNAME", must(kdc.Kinit("ada", "-l", "5m")))
	expect("warning +Kerberos +the ticket of ada@BOBBIN.TEST ends in", "run kinit")
	expect("FAULT +Kerberos .*ada@BOBBIN.TEST is no user", "auth_to_local", "hadoop.security.auth_to_local=RULE:[2:$1]")
	synctest.Test(t, func(t *testing.T) { // whose clock shows the year 2000
		assert.Regexp(t, `FAULT +Kerberos +clock skew: ada@BOBBIN.TEST.*\n +Fix: run NTP`, examine(t))
	})
	t.Setenv("KRB5CCNAME", must(kdc.Kinit("ada", "-l", "1s")))
	require.Eventually(t, func() bool { return strings.Contains(examine(t), "expired ticket") }, time.Minute, 100*time.Millisecond)
	expect("FAULT +Kerberos +expired ticket: .*ada@BOBBIN.TEST", "run kinit")

	require.NoError(t, kdc.Admin("addprinc -randkey -e camellia128-cts-cmac:normal cam"))
	expect("FAULT +Kerberos +unsupported cipher: .*cam@BOBBIN.TEST", "AES", "bobbin.kerberos.keytab="+must(kdc.Keytab("cam")))
	gone := must(kdc.Keytab("gone"))
	require.NoError(t, kdc.Admin("delprinc -force gone"))
	expect("FAULT +Kerberos +unknown principal: .*gone@BOBBIN.TEST", "add it", "bobbin.kerberos.keytab="+gone)

	t.Setenv("KRB5CCNAME", kdc.Dir+"/none")
	keytab := must(kdc.Keytab("rm/localhost"))
	manager := []string{"yarn.resourcemanager.hostname=localhost", "yarn.resourcemanager.principal=rm/_HOST", "yarn.resourcemanager.keytab=" + keytab}
	expect("FAULT +keytabs .*has no key for HTTP/localhost@BOBBIN.TEST", "correct the principal", manager...)
	require.NoError(t, os.Chmod(keytab, 0o644))
	expect("warning +keytabs +every user of this machine can read "+keytab, "chmod", manager...)
	require.NoError(t, kdc.Admin("cpw -randkey rm/localhost"))
	expect("FAULT +keytabs .*key for rm/localhost@BOBBIN.TEST is not the one", "export", manager...)
}
