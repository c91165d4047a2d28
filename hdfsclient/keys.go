package hdfsclient

import (
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
)

var (
	keyPrincipal = conf.String("dfs.namenode.kerberos.principal", "",
		"The Kerberos principal that a NameNode must have, with _HOST for its host's name.")
	keyTransferProtection = sasl.LevelsKey("dfs.data.transfer.protection",
		"Under Kerberos, how transfers with DataNodes are protected, unless their port is below 1024. If unset, as the DataNode demands.")
	keyIgnoreSecurePorts = conf.Bool("ignore.secure.ports.for.testing", false,
		"Whether DataNodes under Kerberos do without SASL, on any port, while dfs.data.transfer.protection is unset.")
	keyTokenServiceByIP = conf.Bool("hadoop.security.token.service.use_ip", true,
		"Whether a new delegation token names its NameNode by IP address instead of host name.")
	keyReplication = conf.Int("dfs.replication", 0,
		"How many replicas a new file has. With 0 the NameNode decides.")
	keyBlockSize = conf.Size("dfs.blocksize", 0,
		"The block size of a new file. With 0 the NameNode decides.")
	keyUmask = conf.String("fs.permissions.umask-mode", "022",
		"The permission bits, in octal, that new files and directories on HDFS lack.")
	keyTrashInterval = conf.Float("fs.trash.interval", 0,
		"Above 0, `fs -rm` moves files to the trash. It also does if the NameNode's value is above 0.")
	keyUseHostname = conf.Bool("dfs.client.use.datanode.hostname", false,
		"Whether to reach DataNodes by host name instead of IP address.")
	keyIdleTimeout = conf.Duration("dfs.client.socket-timeout", time.Minute, time.Millisecond,
		"How long a NameNode or DataNode may stay silent when it owes an answer.")
	keyConnectTimeout = conf.Duration("bobbin.hdfs.connect-timeout", 5*time.Second, time.Millisecond,
		"How long to wait for a connection to a DataNode, and for a NameNode's first answer.")
	keyShunTime = conf.Duration("dfs.client.write.exclude.nodes.cache.expiry.interval.millis", 10*time.Minute, time.Millisecond,
		"How long a process keeps its new blocks off a DataNode that failed a write, while there are enough others.")
	keyRetryTimeout = conf.Duration("bobbin.hdfs.retry-timeout", 5*time.Minute, time.Millisecond,
		"How long one call waits out a NameNode's failover, restart or safe mode.")
)

// timeout reads a key in which, as in Hadoop, 0 means no limit.
func timeout(key conf.Key[time.Duration], c *conf.Config) time.Duration {
	if d := key.Get(c); d > 0 {
		return d
	}
	return 365 * 24 * time.Hour
}
