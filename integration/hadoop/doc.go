// Package hadoop runs real Apache Hadoop for tests and benchmarks: HDFS, YARN and Hadoop's own clients, each a
// process of its own, from jars that Maven puts in the user's cache directory. It needs Linux, a JDK and Maven.
//
// Every daemon gets free ports on a loopback address. Worker i, a DataNode or a NodeManager, has the host name
// [Host](i). Apache's shuffle handler and MapReduce master listen on every interface, so YARN starts only in a
// sandbox: the namespaces that [EnterSandbox] makes, which have no network but loopback and in which no process
// outlives the program.
//
// With [Security], HDFS and a YARN over it are Kerberized, by a [KDC] of their own. That needs MIT Kerberos.
//
// Tests share clusters, which start on first use:
//
//	var hdfs = hadoop.SharedHDFS(hadoop.HDFSOptions{DataNodes: 3})
//
//	func TestMain(m *testing.M) { hadoop.Main(m) }
//
//	func TestList(t *testing.T) {
//		out, err := hdfs.Get(t).FS(t.Context(), "-ls", "/")
//		...
//	}
//
// Such tests skip under -short. They also skip where a tool is missing, unless CI=true, when they fail.
package hadoop
