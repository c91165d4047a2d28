// Package ipc is a client and a server for Hadoop IPC, version 9.
//
// A connection opens with a preamble, a SASL exchange unless the client merely
// claims a user name ("simple" authentication), and a context. Calls follow,
// many at a time, and are answered in any order. Everything after the preamble
// is a frame: a 32-bit length, then protobuf messages, each behind its varint length.
//
//	client: "hrpc" 9 0 auth   [SASL frames]   context   call   call   ping ...
//	server:                   [SASL frames]                    answer   answer ...
//
// If SASL agrees on integrity or privacy, all that follows it is cut into pieces,
// and each piece travels wrapped, in a SASL frame of its own.
//
// A call fails with a [RemoteError] if the server answered, with a [ConnError]
// if it did not, or with its context's error. The client never repeats a call:
// only the caller knows whether that is safe.
//
// A server is closed by default: it runs no handler for a caller that has not
// authenticated, and spends bounded time and memory on one.
package ipc
