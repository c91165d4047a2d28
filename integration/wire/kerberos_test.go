package wire

import (
	"bufio"
	"context"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/bobbin/bobbin/integration/hadoop"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/pb/yarnpb"
	"github.com/bobbin/bobbin/internal/token"
)

var sharedKDC = hadoop.SharedKDC()

// kinit gives this process and the Java client that it returns ada's ticket.
func kinit(t *testing.T) (*hadoop.KDC, hadoop.Client) {
	kdc := sharedKDC.Get(t)
	cache, err := kdc.Kinit("ada")
	require.NoError(t, err)
	t.Setenv("KRB5_CONFIG", kdc.ConfFile)
	t.Setenv("KRB5CCNAME", cache)
	return kdc, hadoop.Client{Distribution: hadoop.Require(t), Env: kdc.Env(cache)}
}

func TestPrincipalsMapToTheUsersThatHadoopGives(t *testing.T) {
	_, java := kinit(t)
	var args, ours []string
	for _, rules := range []string{
		"DEFAULT", "DEFAULT/L", "RULE:[1:$1] RULE:[2:$1]", "RULE:[2:$1/$2@$0]", "RULE:[1:$2]", "RULE:[1:$1$]", "RULE:[1:$1]/L", "RULE:[1:$1]L",
		"RULE:[2:$1@$0](nn@.*)s/.*/hdfs/\n  RULE:[1:$1@$0](.*@CORP\\.TEST)s/@.*///L\n  DEFAULT",
		"RULE:[1:$1](a)s/a/x/ RULE:[1:$1](bob|Ada.Anna)s/a/x/", "RULE:[1:$1]s/a/x/g", "RULE:[1:$1]s/a/X/g/L", "RULE:[1:$1]s/^/x-/",
		`RULE:[1:$1]s/(\w+)\.(\w+)/$2_$1/`, `RULE:[1:$1]s/\./\$1\_/`, `RULE:[2:$2-$1](\w+\..*)s/\.[a-z]+//g`, "RULE:[1:$1]()DEFAULT",
		"RULE:[1:$1@$0]DEFAULT", "RULE:[1:$1]([)", "default", "RULE:[1:$1] junk", "RULE:[:$1]",
	} {
		for _, principal := range []string{"bob@BOBBIN.TEST", "Ada.Anna@CORP.TEST", "Ada@BOBBIN.TEST", "nn/a.b.c@BOBBIN.TEST", "dn/h@CORP.TEST", "a/b/c@BOBBIN.TEST", "bare"} {
			for _, mechanism := range []string{"hadoop", "mit"} {
				c := conf.New()
				c.Set("hadoop.security.auth_to_local", rules, "the test")
				c.Set("hadoop.security.auth_to_local.mechanism", mechanism, "the test")
				user, err := kerberos.ShortName(c, principal)
				if err != nil {
					user = "refused"
				}
				args, ours = append(args, mechanism, rules, principal), append(ours, user)
			}
		}
	}
	out, err := java.Run(t.Context(), "testdata/MapPrincipals.java", args...)
	require.NoError(t, err)
	theirs := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	require.Len(t, theirs, len(ours))
	for i := range ours {
		assert.Equal(t, theirs[i], ours[i], "%q", args[3*i:3*i+3])
	}
}

// serveQueues starts a server like those of Protected.java.
func serveQueues(t *testing.T, cfg *conf.Config, secret token.Secret) (address string) {
	login, err := kerberos.ResourceManager.Login(cfg, "localhost")
	require.NoError(t, err)
	acceptor, err := login.Acceptor()
	require.NoError(t, err)
	server := ipc.NewServer(ipc.ServerOptions{Auth: append(token.Accept[token.User](secret, nil), acceptor), Protection: ipc.PolicyOf(cfg).Protection})
	yarnpb.GetQueueInfo.Handle(server, func(ctx context.Context, request *yarnpb.GetQueueInfoRequest) (*yarnpb.GetQueueInfoResponse, error) {
		return &yarnpb.GetQueueInfoResponse{QueueInfo: &yarnpb.QueueInfo{QueueName: new(request.GetQueueName() + ipc.Caller(ctx).User)}}, nil
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server.Start(listener)
	t.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String()
}

func TestTicketsAndTokensWorkAtEachLevelToAndFromJava(t *testing.T) {
	kdc, java := kinit(t)
	keytab, err := kdc.Keytab("rm/localhost")
	require.NoError(t, err)
	java.ConfDir = t.TempDir()
	require.NoError(t, hadoop.Settings{
		"hadoop.security.authentication": "kerberos", "yarn.resourcemanager.principal": "rm/_HOST@" + kdc.Realm, "yarn.resourcemanager.keytab": keytab,
	}.WriteConfDir(java.ConfDir))
	at := func(levels string) *conf.Config {
		cfg, err := conf.Load(java.ConfDir)
		require.NoError(t, err)
		cfg.Set("hadoop.rpc.protection", levels, "the test")
		return cfg
	}

	// Java's levels, and ours.
	cases := [][2]string{{"authentication", ""}, {"integrity", "integrity"}, {"privacy", "privacy"}, {"authentication,privacy", "integrity,privacy"}}
	secret, file := token.NewSecret(), filepath.Join(t.TempDir(), "token")
	args, addresses := []string{file}, []string{}
	for _, levels := range cases {
		address := serveQueues(t, at(levels[1]), secret)
		args, addresses = append(args, levels[0], address), append(addresses, address)
	}
	anns := secret.Issue(token.User{Name: "ann"})
	anns.Service = token.UserService(addresses...)
	require.NoError(t, token.Credentials{Tokens: map[string]token.Token{"rm": anns}}.WriteFile(file))

	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := java.Command(ctx, "testdata/Protected.java", args...)
	cmd.Stderr = &stderr
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	require.NoError(t, cmd.Start())
	defer func() {
		in.Close()
		assert.NoError(t, cmd.Wait(), &stderr)
	}()

	lines := bufio.NewScanner(out)
	for _, levels := range cases {
		require.True(t, lines.Scan())
		fields := strings.Fields(lines.Text())
		require.Equal(t, []string{"ada", "ann"}, fields[:2], levels)

		cfg, address := at(levels[1]), fields[2]
		ticket := kerberos.UserLogin(cfg).Mechanism("yarn.resourcemanager.principal", address)
		for user, auth := range map[string][]sasl.Mechanism{"ada": {ticket}, "ann": {ticket, sasl.Token(anns.Identifier, []byte("password"))}} {
			client := ipc.NewClient(ipc.ClientOptions{Address: address, Protocol: yarnpb.ClientProtocol, Auth: auth, Policy: ipc.PolicyOf(cfg)})
			for _, size := range []int{0, 1_000_000, 65_000} {
				name := strings.Repeat("q", size)
				response, err := yarnpb.GetQueueInfo.Call(ctx, client, &yarnpb.GetQueueInfoRequest{QueueName: &name})
				require.NoError(t, err, levels)
				assert.Equal(t, user, strings.TrimPrefix(response.GetQueueInfo().GetQueueName(), name), levels)
			}
			client.Close()
		}
	}
}
