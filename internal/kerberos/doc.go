// Package kerberos logs in to Kerberos, and proves and checks identities with its tickets.
//
// A principal is a name such as ada@EXAMPLE.COM or rm/master1@EXAMPLE.COM. A [Login]
// is one principal's way to get tickets: from the cache that kinit writes, or with
// the keys in a keytab. Its [Login.Mechanism] presents them to a Hadoop IPC server.
// An [Acceptor] checks them, for IPC and for HTTP, and maps each principal to a user.
//
// Nothing runs in the background. The cache or the keytab is read whenever a ticket is
// needed, so a later kinit or a new key is picked up, and a ticket is replaced once four
// fifths of its life have passed. Each failure to get one is an [Error].
//
// The messages, ciphers and file formats are gokrb5's. The exchanges are here, since its
// client turns a KDC's error into text and takes no context, and its GSS-API cannot encrypt.
// Sessions use AES alone, and a KDC is reached by TCP.
package kerberos
