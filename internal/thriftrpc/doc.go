// Package thriftrpc carries Apache Thrift calls over authenticated TCP connections.
//
// An identity is a name, such as a node's or a worker's, and its key is a secret that the client holds and the
// server can look up. Each connection begins with a handshake in which both ends prove that they know the key,
// without sending it. While a key is being replaced each end may have two, and one in common is enough. No Thrift
// is parsed before that. What follows is encrypted, under keys made for that connection alone.
//
// A connection carries one call at a time, in Thrift's framed binary protocol, and a [Client] opens as many as it
// needs. So a call may block for as long as it likes (a long poll) without delaying others, and its handler's
// context ends as soon as the caller gives up or dies. One-way methods are not supported.
package thriftrpc
