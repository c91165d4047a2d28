package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/internal/thrift/adminapi"
	"github.com/bobbin/bobbin/internal/token"
	mr "github.com/bobbin/bobbin/mapreduce"
	"github.com/bobbin/bobbin/mapreduce/cluster"
	"github.com/bobbin/bobbin/rm/client"
)

const defaultTokenLifetime = 90 * 24 * time.Hour

func tokenCommand(options *mr.Options) *cobra.Command {
	return withVerbs(&cobra.Command{
		GroupID: clusterGroup, Use: "token", Short: "Manage users' tokens",
		Long: "Manage users' tokens. Creating, listing and revoking need the cluster's secret, and a running ResourceManager.",
	}, createTokenCommand(options), listTokensCommand(options), revokeTokenCommand(options), bearerCommand(options))
}

func createTokenCommand(options *mr.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create --user NAME --out FILE",
		Short: "Make the token with which a user submits jobs",
		Long: `Make the token with which a user submits jobs, as a Hadoop credentials file.
Bobbin's and Hadoop's clients both read the file that HADOOP_TOKEN_FILE_LOCATION names.`,
		Example: "  bobbin token create --conf-dir /etc/bobbin --user ada --out ada.token --lifetime 720h",
		Args:    cobra.NoArgs,
	}
	user := cmd.Flags().String("user", "", "the `NAME` under which the holder's jobs run")
	out := cmd.Flags().String("out", "", "the `FILE` to write; other services' tokens in it stay")
	lifetime := cmd.Flags().Duration("lifetime", defaultTokenLifetime, "how long the token is valid; 0 is for ever")
	note := cmd.Flags().String("note", "", "`TEXT` to show in the list of tokens")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("user"), cmd.MarkFlagRequired("out")))
	return asOperator(cmd, options, func(ctx context.Context, a admin, _ []string) error {
		if *lifetime != 0 && *lifetime < time.Millisecond {
			return errors.New("--lifetime is too short")
		}
		credentials, err := token.ReadFile(*out)
		if errors.Is(err, fs.ErrNotExist) {
			credentials.Tokens = map[string]token.Token{}
		} else if err != nil {
			return fmt.Errorf("--out would overwrite %w", err)
		}
		entered, err := a.rm.CreateToken(ctx, *user, lifetime.Milliseconds(), a.secret.SigningKey(), *note)
		if err != nil {
			return err
		}
		t := tokenView(entered)
		issued := cluster.IssueToken(a.cfg, a.secret, token.User{Name: t.User, Issued: t.Issued, Expires: t.Expires, Serial: t.ID})
		credentials.RemoveKind(token.KindUser)
		credentials.Tokens[issued.Service] = issued
		if err := credentials.WriteFile(*out); err != nil {
			_, _ = a.rm.RevokeToken(ctx, t.ID) // nobody has it, so this only keeps the list true
			return err
		}
		if a.asJSON {
			return printJSON(a.out, t)
		}
		_, err = fmt.Fprintf(a.out, "Wrote token %d of %s to %s. It expires: %s.\nWhoever can read the file is %[2]s, who sets %[5]s to its path.\n",
			t.ID, t.User, *out, t.expiry(), token.FileVariable)
		return err
	})
}

func listTokensCommand(options *mr.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the tokens, and those that ended lately",
		Long: `List the tokens, and those that ended in the last 30 days.
The token that 'bobbin init' or 'bobbin cluster' wrote beside the secret is not listed.`,
		Example: "  bobbin token list --conf-dir /etc/bobbin --user ada",
		Args:    cobra.NoArgs,
	}
	user := cmd.Flags().String("user", "", "list only those of the user with this `NAME`")
	return asOperator(cmd, options, func(ctx context.Context, a admin, _ []string) error {
		all, err := a.rm.ListTokens(ctx)
		if err != nil {
			return err
		}
		return a.printTokens("Total number of tokens", all, *user)
	})
}

func revokeTokenCommand(options *mr.Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke ID | --user NAME",
		Short: "End one token, or all that a user has",
		Long: `End one token and those fetched with it, or all that a user has, listed or not.
Open connections are refused from their next call. Applications that run go on.`,
		Example: "  bobbin token revoke 7\n  bobbin token revoke --user ada",
	}
	user := cmd.Flags().String("user", "", "revoke every token of the user with this `NAME`")
	var id int64
	cmd.Args = func(_ *cobra.Command, args []string) (err error) {
		if *user != "" && len(args) == 0 {
			return nil
		}
		if *user != "" || len(args) != 1 {
			return errors.New("give either a token's ID or --user")
		}
		if id, err = strconv.ParseInt(args[0], 10, 32); err != nil {
			return fmt.Errorf("%.40q is not an ID that `bobbin token list` shows", args[0])
		}
		return nil
	}
	return asOperator(cmd, options, func(ctx context.Context, a admin, _ []string) (err error) {
		revoked := make([]*adminapi.Token, 1)
		if *user != "" {
			revoked, err = a.rm.RevokeUser(ctx, *user)
		} else {
			revoked[0], err = a.rm.RevokeToken(ctx, int32(id))
		}
		if err != nil {
			return err
		}
		return a.printTokens("Listed tokens revoked", revoked, "")
	})
}

func bearerCommand(options *mr.Options) *cobra.Command {
	return &cobra.Command{
		Use:     "bearer",
		Short:   "Print your own token as HTTP requests carry it",
		Long:    "Print your own token as HTTP requests carry it. Keep it off command lines, which other users can see.",
		Example: `  curl -H @<(echo "Authorization: Bearer $(bobbin token bearer)") http://master1:8088/ws/v1/cluster/apps`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := options.Load()
			if err != nil {
				return err
			}
			own, found, err := token.FindUser(cfg)
			if err == nil && !found {
				err = fmt.Errorf("you have no token: set %s to the file that `bobbin token create` wrote for you", token.FileVariable)
			}
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), own.Bearer())
			}
			return err
		},
	}
}

// listedToken is a token as the commands show it.
type listedToken struct {
	ID      int32     `json:"id"`
	User    string    `json:"user"`
	State   string    `json:"state"`
	Issued  time.Time `json:"issued"`
	Expires time.Time `json:"expires,omitzero"`
	Key     int32     `json:"key"`
	Note    string    `json:"note,omitempty"`
}

func tokenView(t *adminapi.Token) listedToken {
	view := listedToken{ID: t.ID, User: t.User, State: t.State, Issued: time.UnixMilli(t.IssuedMillis), Key: t.Key, Note: t.Note}
	if t.ExpiresMillis != 0 {
		view.Expires = time.UnixMilli(t.ExpiresMillis)
	}
	return view
}

func (t listedToken) expiry() string {
	if t.Expires.IsZero() {
		return "never"
	}
	return t.Expires.Format(time.RFC3339)
}

func (t listedToken) fields() (columns, others []field) {
	return []field{
		{"ID", t.ID}, {"User", t.User}, {"State", t.State}, {"Issued", t.Issued.Format(time.RFC3339)}, {"Expires", t.expiry()},
		{"Key", t.Key}, {"Note", t.Note},
	}, nil
}

func (listedToken) reasons() []client.Wait { return nil }

func (a admin) printTokens(heading string, tokens []*adminapi.Token, onlyUser string) error {
	var views []listedToken
	for _, t := range tokens {
		if onlyUser == "" || t.User == onlyUser {
			views = append(views, tokenView(t))
		}
	}
	return printList(a.output, heading, views)
}
