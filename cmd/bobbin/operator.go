package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/failover"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/thrift/adminapi"
	"github.com/bobbin/bobbin/internal/thrift/nodeapi"
	"github.com/bobbin/bobbin/internal/thriftrpc"
	"github.com/bobbin/bobbin/internal/token"
	mr "github.com/bobbin/bobbin/mapreduce"
)

// adminTimeout bounds one call to the ResourceManager.
const adminTimeout = 30 * time.Second

// admin is one run of a command that calls the ResourceManager's admin service.
type admin struct {
	rm     adminapi.Admin
	cfg    *conf.Config
	secret token.Secret
	output
}

// loadAsOperator is loadWithSecret for a command that calls a ResourceManager.
func loadAsOperator(options *mr.Options) (*conf.Config, token.Secret, error) {
	cfg, secret, err := loadWithSecret(options)
	if cfg != nil && !keys.NamesRM(cfg) {
		err = errNoManager
	}
	return cfg, secret, err
}

// withAdmin calls run with a connection to the active ResourceManager. A refusal's reason follows refusalPrefix.
func withAdmin(cmd *cobra.Command, options *mr.Options, asJSON bool, refusalPrefix string, run func(admin) error) error {
	cfg, secret, err := loadAsOperator(options)
	if err != nil {
		return err
	}
	addresses, active := keys.RMAddresses(cfg, keys.RMTrackerAddress), 0
	if len(addresses) > 1 {
		if active, err = failover.FindActive(cmd.Context(), cfg, secret); err != nil {
			return err
		}
	}
	connection := thriftrpc.NewClient(thriftrpc.ClientOptions{
		Addr: addresses[active], Service: adminapi.Service, Identity: adminapi.Identity + ":" + hdfsclient.CurrentUser(),
		Keys: secret.Keys(nodeapi.KeyPurpose),
	})
	defer connection.Close()
	err = run(admin{adminapi.NewAdminClient(connection), cfg, secret, output{cmd.OutOrStdout(), asJSON}})
	if refused, ok := errors.AsType[*adminapi.Refused](err); ok {
		return errors.New(refusalPrefix + refused.Reason)
	}
	return err
}

// asOperator completes a command that makes one call to the ResourceManager's admin service.
func asOperator(cmd *cobra.Command, options *mr.Options, run func(context.Context, admin, []string) error) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withAdmin(cmd, options, *asJSON, "", func(a admin) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), adminTimeout)
			defer cancel()
			return run(ctx, a, args)
		})
	}
	return cmd
}
