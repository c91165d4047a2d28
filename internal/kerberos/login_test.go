package kerberos_test

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/kerberos"
)

const serverKey = "yarn.resourcemanager.principal"

var whoAmI = ipc.Method[*wrapperspb.StringValue, *wrapperspb.StringValue]{MethodName: ipc.MethodName{Protocol: "test", Name: "who"}}

// realm is a real KDC, and a server that is rm/localhost in it.
type realm struct {
	*hadoop.KDC
	t        testing.TB
	conf     *conf.Config
	cache    string
	acceptor *kerberos.Acceptor
	address  string
}

func startRealm(t testing.TB) *realm {
	kdc, err := hadoop.StartKDC(t.Context())
	hadoop.Check(t, err)
	t.Cleanup(func() { _ = kdc.Close() })
	r := &realm{KDC: kdc, t: t, conf: conf.New(), cache: filepath.Join(t.TempDir(), "cache")}
	t.Setenv("KRB5_CONFIG", kdc.ConfFile)
	t.Setenv("KRB5CCNAME", r.cache)
	r.set("hadoop.security.authentication", "kerberos", serverKey, "rm/_HOST@"+kdc.Realm,
		"yarn.resourcemanager.keytab", r.keytab("rm/localhost"), "hadoop.http.authentication.kerberos.keytab", r.keytab("HTTP/localhost"))
	r.serve()
	return r
}

func (r *realm) serve() {
	login, err := kerberos.ResourceManager.Login(r.conf, "127.0.0.1")
	require.NoError(r.t, err)
	r.acceptor, err = login.Acceptor()
	require.NoError(r.t, err)
	server := ipc.NewServer(ipc.ServerOptions{Auth: []sasl.Offer{r.acceptor}, Protection: sasl.Levels{sasl.Privacy}})
	whoAmI.Handle(server, func(ctx context.Context, _ *wrapperspb.StringValue) (*wrapperspb.StringValue, error) {
		return wrapperspb.String(ipc.Caller(ctx).User), nil
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	server.Start(listener)
	r.t.Cleanup(func() { _ = server.Close() })
	r.address = listener.Addr().String()
}

func (r *realm) set(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		r.conf.Set(pairs[i], pairs[i+1], "the test")
	}
}

func (r *realm) admin(query string) { require.NoError(r.t, r.Admin(query)) }

func (r *realm) keytab(principal string) string {
	path, err := r.Keytab(principal)
	require.NoError(r.t, err)
	return path
}

func (r *realm) kinit(principal string, flags ...string) {
	path, err := r.Kinit(principal, flags...)
	require.NoError(r.t, err)
	require.NoError(r.t, os.Rename(path, r.cache))
}

// configure puts lines into krb5.conf, ahead of the rest.
func (r *realm) configure(lines string) {
	text, err := os.ReadFile(r.ConfFile)
	require.NoError(r.t, err)
	require.NoError(r.t, os.WriteFile(r.ConfFile, append([]byte(lines+"\n"), text...), 0o644))
}

func (r *realm) user() *kerberos.Login { return kerberos.UserLogin(r.conf) }

func (r *realm) fromKeytab(path string) *kerberos.Login {
	c := r.conf.Clone()
	kerberos.UserKeytab.Set(c, path)
	return kerberos.UserLogin(c)
}

func (r *realm) connect(login *kerberos.Login, change ...func(*ipc.ClientOptions)) *ipc.Client {
	options := ipc.ClientOptions{
		Address: r.address, Auth: []sasl.Mechanism{login.Mechanism(serverKey, r.address)}, Policy: ipc.Policy{Protection: sasl.Levels{sasl.Privacy}},
	}
	for _, f := range change {
		f(&options)
	}
	return ipc.NewClient(options)
}

// call returns who the server takes a login for, on a new connection.
func (r *realm) call(login *kerberos.Login, change ...func(*ipc.ClientOptions)) (string, error) {
	client := r.connect(login, change...)
	defer client.Close()
	answer, err := whoAmI.Call(r.t.Context(), client, &wrapperspb.StringValue{})
	return answer.GetValue(), err
}

func (r *realm) expectUser(login *kerberos.Login, want string) {
	r.t.Helper()
	user, err := r.call(login)
	require.NoError(r.t, err)
	assert.Equal(r.t, want, user)
}

func (r *realm) expectFault(login *kerberos.Login, cause kerberos.Cause, pattern string) {
	r.t.Helper()
	_, err := r.call(login)
	assertFault(r.t, err, cause, pattern)
}

func assertFault(t testing.TB, err error, cause kerberos.Cause, pattern string) {
	t.Helper()
	var fault *kerberos.Error
	require.ErrorAs(t, err, &fault)
	assert.Equal(t, cause, fault.Cause, err)
	assert.Regexp(t, pattern, err.Error())
}

func TestALoginFollowsTheTicketCache(t *testing.T) {
	r := startRealm(t)
	login := r.user()
	r.expectFault(login, kerberos.NoTicket, "no ticket cache at "+r.cache+"; run kinit")
	r.kinit("ada", "-l", "1s")
	whole, err := os.ReadFile(r.cache)
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		_, err = login.Check(t.Context())
		return err != nil
	}, time.Minute, 50*time.Millisecond)
	r.expectFault(login, kerberos.ExpiredTicket, "ticket of ada@BOBBIN.TEST expired at .*; run kinit")

	r.kinit("bob")
	r.expectFault(login, kerberos.NoTicket, "began as ada@BOBBIN.TEST, and the cache now holds the ticket of bob@")
	r.kinit("ada")
	r.expectUser(login, "ada")

	for _, size := range []int{0, 1, 30, len(whole) - 20} {
		require.NoError(t, os.WriteFile(r.cache, whole[:size], 0o600))
		r.expectFault(r.user(), kerberos.NoTicket, "is not a ticket cache, or is cut short")
	}
	for _, name := range []string{"KEYRING:persistent:7", "KCM:", "DIR:/run/cc"} {
		t.Setenv("KRB5CCNAME", name)
		r.expectFault(r.user(), kerberos.UnsupportedCache, name+".*export KRB5CCNAME=FILE:")
	}
}

func TestAKeytabLogsInAgainAndOutlastsTheKDC(t *testing.T) {
	r := startRealm(t)
	r.admin("addprinc -randkey +requires_preauth -maxlife 2s job/localhost")
	r.configure("[libdefaults]\nclockskew = 4")
	r.serve()
	path := r.keytab("job/localhost")
	login := r.fromKeytab(path)
	client := r.connect(login)
	defer client.Close()
	ask := func() error {
		_, err := whoAmI.Call(t.Context(), client, &wrapperspb.StringValue{})
		return err
	}
	require.NoError(t, ask())
	r.admin("ktadd -k " + path + " job/localhost") // a new key, beside the old
	require.Eventually(t, func() bool { return ipc.HasClass(ask(), ipc.Retriable) }, time.Minute, 100*time.Millisecond, "a connection ends with its ticket")
	assert.NoError(t, ask())

	login = r.fromKeytab(r.keytab("ada"))
	r.expectUser(login, "ada")
	r.Daemon.Kill()
	r.expectUser(login, "ada")
	_, err := r.call(r.fromKeytab(path))
	assertFault(t, err, kerberos.Unreachable, "job/localhost@BOBBIN.TEST cannot reach a KDC.*"+r.Addr)
	assert.ErrorAs(t, err, new(*ipc.ConnError), "so that callers try again")
}

// preferKDC puts first a KDC that refuses every request with a code, or with 0 hangs up. It counts the requests.
func (r *realm) preferKDC(code int32) *atomic.Int32 {
	refusal := messages.NewKRBError(types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+r.Realm), r.Realm, code, "")
	reply, err := refusal.Marshal()
	require.NoError(r.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	r.t.Cleanup(func() { listener.Close() })
	var asked atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if asked.Add(1); code != 0 {
				_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(reply))), reply...))
				_, _ = io.Copy(io.Discard, conn)
			}
			conn.Close()
		}
	}()
	r.configure(fmt.Sprintf("[realms]\n%s = {\nkdc = %s\n}", r.Realm, listener.Addr()))
	return &asked
}

func TestAKDCThatHasFailedIsAskedLast(t *testing.T) {
	r := startRealm(t)
	r.admin("addprinc -randkey +requires_preauth careful")
	keytab := r.keytab("careful")
	mute, unavailable := r.preferKDC(0), r.preferKDC(errorcode.KDC_ERR_SVC_UNAVAILABLE)
	r.expectUser(r.fromKeytab(keytab), "careful")
	assert.EqualValues(t, 1, mute.Load())
	assert.EqualValues(t, 1, unavailable.Load())

	r.Daemon.Kill()
	r.expectFault(r.fromKeytab(keytab), kerberos.Unreachable, "careful@BOBBIN.TEST cannot reach a KDC.*says that its service is unavailable")
}

func TestAnyOtherRefusalOfAKDCIsFinal(t *testing.T) {
	r := startRealm(t)
	keytab := r.keytab("ada")
	r.preferKDC(errorcode.KDC_ERR_CLIENT_REVOKED)
	r.expectFault(r.fromKeytab(keytab), kerberos.Refused, "gives ada@BOBBIN.TEST no ticket.*KDC_ERR_CLIENT_REVOKED")
}

func TestConnectionsThatOpenTogetherKeepTheirTickets(t *testing.T) {
	r := startRealm(t)
	login := r.fromKeytab(r.keytab("ada"))
	openTwo := func() {
		name, _, first := r.acceptor.Start(nil)
		_, _, second := r.acceptor.Start(nil)
		clients := map[sasl.ServerExchange]sasl.ClientExchange{}
		for _, server := range []sasl.ServerExchange{first, second} {
			client, err := login.Mechanism(serverKey, r.address).Start(t.Context(), name, nil)
			require.NoError(t, err)
			clients[server] = client
		}
		for server, client := range clients {
			var challenge []byte
			for range 3 {
				response, err := client.Respond(challenge)
				require.NoError(t, err)
				challenge, _, err = server.Verify(response)
				require.NoError(t, err)
			}
			_, err := client.Finish(challenge)
			require.NoError(t, err)
		}
	}
	openTwo()
	r.Daemon.Kill()
	openTwo()
}

func TestEachAESCipherWorksAndOthersAreNamed(t *testing.T) {
	r := startRealm(t)
	for _, cipher := range []string{"aes128-cts-hmac-sha1-96", "aes256-cts-hmac-sha1-96", "aes128-cts-hmac-sha256-128", "aes256-cts-hmac-sha384-192"} {
		r.admin(fmt.Sprintf("addprinc -randkey +requires_preauth -e %s:normal %[1]s/localhost", cipher))
		r.admin(fmt.Sprintf("setstr %s/localhost session_enctypes %[1]s", cipher))
		r.set(serverKey, cipher+"/_HOST", "yarn.resourcemanager.keytab", r.keytab(cipher+"/localhost"))
		r.serve()
		r.expectUser(r.fromKeytab(r.keytab(cipher+"/localhost")), cipher)
	}
	r.kinit("ada")
	r.admin("modprinc -requires_preauth aes256-cts-hmac-sha384-192/localhost")
	r.admin("setstr aes256-cts-hmac-sha384-192/localhost session_enctypes camellia256-cts-cmac")
	r.expectFault(r.user(), kerberos.UnsupportedCipher, "no AES cipher for ada@BOBBIN.TEST and aes256")

	r.admin("addprinc -randkey -e camellia256-cts-cmac:normal cam")
	r.expectFault(r.fromKeytab(r.keytab("cam")), kerberos.UnsupportedCipher, "no AES key for cam@BOBBIN.TEST, only camellia256-cts-cmac")
	r.admin("setstr krbtgt/BOBBIN.TEST session_enctypes camellia256-cts-cmac")
	r.kinit("ada")
	r.expectFault(r.user(), kerberos.UnsupportedCipher, "ticket of ada@BOBBIN.TEST uses camellia256-cts-cmac")
}

func TestBadKeytabsAndUnknownPrincipalsAreNamed(t *testing.T) {
	r := startRealm(t)
	r.admin("addprinc -randkey +requires_preauth careful")
	for _, name := range []string{"ada", "careful"} {
		path := r.keytab(name)
		r.admin("cpw -randkey " + name)
		r.expectFault(r.fromKeytab(path), kerberos.BadKeytab, "key for "+name+"@BOBBIN.TEST is not the one that the KDC has")
		r.admin("delprinc -force " + name)
		r.expectFault(r.fromKeytab(path), kerberos.UnknownPrincipal, "does not know "+name+"@BOBBIN.TEST;")
	}

	path := r.keytab("bob")
	r.admin("ktadd -norandkey -k " + path + " HTTP/localhost")
	r.expectFault(r.fromKeytab(path), kerberos.BadKeytab, "holds 2 principals.*name one in bobbin.kerberos.principal")
	r.set("bobbin.kerberos.principal", "eve")
	r.expectFault(r.fromKeytab(path), kerberos.BadKeytab, `no key for eve@BOBBIN.TEST; it holds \[HTTP/localhost@BOBBIN.TEST bob@`)
	r.set("bobbin.kerberos.principal", "bob")
	r.expectUser(r.fromKeytab(path), "bob")
	r.admin("delprinc -force rm/localhost")
	r.expectFault(r.fromKeytab(path), kerberos.UnknownPrincipal, "does not know rm/localhost@BOBBIN.TEST, for which bob@")

	r.expectFault(r.fromKeytab(path+"x"), kerberos.BadKeytab, "no such file")
	require.NoError(t, os.Truncate(path, 60))
	r.expectFault(r.fromKeytab(path), kerberos.BadKeytab, "keytab is not a keytab, or is cut short; export it again$")
}

// The clock in a synctest bubble shows the year 2000.
func TestAWrongClockIsNamed(t *testing.T) {
	r := startRealm(t)
	r.kinit("ada")
	r.admin("addprinc -randkey +requires_preauth careful")
	logins := map[string]*kerberos.Login{"ada": r.user(), "bob": r.fromKeytab(r.keytab("bob")), "careful": r.fromKeytab(r.keytab("careful"))}
	proof, err := r.user().Negotiate(t.Context(), "localhost")
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		for name, login := range logins {
			_, err := login.Check(t.Context())
			assertFault(t, err, kerberos.ClockSkew, name+`@BOBBIN.TEST cannot .* the KDC's are \d+h.* apart; run NTP`)
		}
		_, _, _, err := r.acceptor.Negotiate(proof)
		assertFault(t, err, kerberos.ClockSkew, "ada@BOBBIN.TEST cannot .* the server's are")
	})
}

func TestAServerMustBeTheOneThatIsConfigured(t *testing.T) {
	r := startRealm(t)
	r.kinit("ada")
	r.set(serverKey, "yarn/_HOST@"+r.Realm)
	r.expectFault(r.user(), kerberos.Refused, "is rm/localhost@BOBBIN.TEST, and yarn.resourcemanager.principal says yarn/localhost@")
	r.set(serverKey, "")
	r.expectFault(r.user(), kerberos.BadConfiguration, "yarn.resourcemanager.principal is not set")
	r.set(serverKey+".pattern", "yarn/*")
	r.expectFault(r.user(), kerberos.Refused, "does not match")
	r.set(serverKey+".pattern", "{rm,yarn}/*@BOBBIN.TEST")
	r.expectUser(r.user(), "ada")

	_, err := r.call(r.user(), func(o *ipc.ClientOptions) { o.ProxyFor = "bob" })
	assert.ErrorContains(t, err, `ada@BOBBIN.TEST may not call for "bob"`)
	_, err = r.call(r.user(), func(o *ipc.ClientOptions) { o.Policy.Protection = nil })
	assert.ErrorContains(t, err, `offers the protection "privacy"`)
}

// steps runs an exchange up to the server's first token.
func (r *realm) steps() (client sasl.ClientExchange, opening, answer []byte) {
	name, _, server := r.acceptor.Start(nil)
	client, err := r.user().Mechanism(serverKey, r.address).Start(r.t.Context(), name, nil)
	require.NoError(r.t, err)
	opening, err = client.Respond(nil)
	require.NoError(r.t, err)
	answer, _, err = server.Verify(opening)
	require.NoError(r.t, err)
	return client, opening, answer
}

func TestNoProofHoldsTwiceOrElsewhere(t *testing.T) {
	r := startRealm(t)
	r.kinit("ada")
	client, opening, _ := r.steps()
	_, err := client.Finish(nil)
	assert.ErrorContains(t, err, "before it had proved itself")
	_, _, othersAnswer := r.steps()
	_, err = client.Respond(othersAnswer)
	assert.ErrorContains(t, err, "did not prove that it is rm/localhost@")

	_, _, server := r.acceptor.Start(nil)
	_, _, err = server.Verify(opening)
	assert.ErrorContains(t, err, "has been used before")
	r.set("hadoop.http.authentication.kerberos.keytab", r.keytab("rm/localhost"))
	r.serve()
	_, _, _, err = r.acceptor.Negotiate(opening)
	assert.ErrorContains(t, err, "which this port is not")
}

func TestAServersNewKeyIsPickedUp(t *testing.T) {
	r := startRealm(t)
	r.kinit("ada")
	login, path := r.user(), r.keytab("rm/localhost")
	r.expectUser(login, "ada")
	require.NoError(t, os.Remove(path))
	r.admin("ktadd -k " + path + " rm/localhost")
	_, err := r.call(login)
	assert.ErrorContains(t, err, "no AES key that opens the ticket")
	r.expectUser(login, "ada")
}

// Users are often in a company's realm, which the cluster's own trusts.
func TestAUserOfATrustedRealmNeedsARule(t *testing.T) {
	r := startRealm(t)
	other, err := hadoop.StartKDCOf(t.Context(), "CORP.TEST")
	require.NoError(t, err)
	defer other.Close()
	for _, kdc := range []*hadoop.KDC{r.KDC, other} {
		require.NoError(t, kdc.Admin("addprinc -pw shared krbtgt/BOBBIN.TEST@CORP.TEST"))
	}
	cache, err := other.Kinit("Ada")
	require.NoError(t, err)
	t.Setenv("KRB5CCNAME", cache)
	t.Setenv("KRB5_CONFIG", r.ConfFile+":"+other.ConfFile)
	_, err = r.call(r.user())
	assert.ErrorContains(t, err, "Ada@CORP.TEST is no user: no rule applies")

	r.set("hadoop.security.auth_to_local", `RULE:[1:$1@$0](.*@CORP\.TEST)s/@.*///L DEFAULT`)
	r.serve()
	r.expectUser(r.user(), "ada")
}

func FuzzTokens(f *testing.F) {
	r := startRealm(f)
	r.kinit("ada")
	_, opening, answer := r.steps()
	web, err := r.user().Negotiate(f.Context(), "localhost")
	require.NoError(f, err)
	_, _, _, err = r.acceptor.Negotiate(web)
	require.NoError(f, err)
	for _, seed := range [][]byte{opening, answer, web} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, token []byte) {
		_, _, server := r.acceptor.Start(nil)
		_, _, err := server.Verify(token)
		require.Error(t, err)
		_, _, _, err = r.acceptor.Negotiate(token)
		require.Error(t, err)
	})
}
