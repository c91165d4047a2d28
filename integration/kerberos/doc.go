// Package kerberos tests whole jobs on a Kerberized HDFS, from kinit to the cancelling of their
// tokens: embedded, on Bobbin's daemons and on Apache YARN. The KDC and Hadoop are real.
package kerberos
