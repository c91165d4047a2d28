// Package hdfsclient is one file-system interface over HDFS and the local disk.
//
// A [Path] names a file on a particular file system, and a [Client] acts on
// paths as one user. A file on HDFS is a run of blocks; a replica is one
// DataNode's copy of a block.
//
// Both file systems keep the same promises:
//
//   - Nothing overwrites. Create and Rename fail if the name is taken, so either
//     can pick one winner among racing processes.
//   - A file is whole only once its writer's Close returns nil.
//   - A reader never returns bytes that failed or missed their checksum, and
//     never reports a clean end early.
//   - Every error is an [io/fs.PathError] with the qualified path. Test its cause
//     with [errors.Is] against [io/fs.ErrNotExist], [io/fs.ErrExist],
//     [io/fs.ErrPermission], [ErrNotEmpty] and [errors.ErrUnsupported].
//
// A read or a write goes on for as long as one DataNode of its block does.
// Calls wait out a NameNode's failover, restart and safe mode, but a NameNode
// that has never answered is reported within seconds. ViewFS, erasure
// coding, encryption zones and Hadoop 1 are refused by name.
//
// Under Kerberos a client proves who it is to each NameNode by a delegation token
// or by a login (see [Options]), and to DataNodes by the block token that comes
// with each block's location. Only a login can get, renew or cancel a delegation
// token. Clients share no connection, so a process may hold one for each user.
package hdfsclient
