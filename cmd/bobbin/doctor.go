package main

import (
	"github.com/spf13/cobra"

	"github.com/bobbin/bobbin/cmd/bobbin/internal/doctor"
	mr "github.com/bobbin/bobbin/mapreduce"
)

func doctorCommand(options *mr.Options) *cobra.Command {
	cmd := &cobra.Command{
		GroupID: clusterGroup,
		Use:     "doctor",
		Short:   "Check the configuration, HDFS and the cluster, and say how to fix what is wrong",
		Long: `Check the configuration, your Kerberos ticket and the keytabs on this machine,
HDFS, the ResourceManager, each node's disks and clock, the paths from node to
node and to the DataNodes, and whether the names of nodes and DataNodes match.
The exit status is 1 if there is a fault, and 0 for warnings alone.`,
		Example: "  bobbin doctor --conf-dir /etc/bobbin",
		Args:    cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		cfg, loadErr := options.Load()
		findings := doctor.Examine(cmd.Context(), cfg, loadErr)
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), findings)
		} else {
			findings.Print(cmd.OutOrStdout(), plain)
		}
		if err == nil && findings.Count(doctor.Fault) > 0 {
			return exitStatus(1)
		}
		return err
	}
	return cmd
}
