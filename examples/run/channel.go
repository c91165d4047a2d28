package run

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/gob"
	"errors"
	"io"
	"math/big"
	"net"
	"sync"
	"time"

	"github.com/bobbin/bobbin/rm/client"
)

// The messages, in the order in which they are sent.
type (
	// greeting opens a connection to the master.
	greeting struct {
		Request   *request // from the submitter
		Container string   // from an agent
	}
	request struct {
		Command
		Program string
		Files   map[string]client.LocalResource
	}
	// assignment tells an agent what to run.
	assignment struct{ Args, Env []string }
	// piece is part of a command's output. An agent's last one is empty.
	piece struct {
		Stream stream
		Data   []byte
	}
	// event goes to the submitter. It holds a task's output or, last, its end.
	event struct {
		Task   int
		Output piece
		End    *ending
	}
)

type stream int

const (
	stdout stream = iota
	stderr
)

const (
	// secretName is the run's secret among a container's credentials.
	secretName = "bobbin.run"
	secretSize = ed25519.SeedSize
	// peerName is in the certificate that all parts of a run share.
	peerName         = "run"
	handshakeTimeout = 30 * time.Second
)

// tlsFor returns the settings of either end. The secret is the seed of one key,
// whose certificate each end presents and is the only one to trust.
func tlsFor(secret []byte) (*tls.Config, error) {
	if len(secret) != secretSize {
		return nil, errors.New("the container's credentials lack the run's secret")
	}
	key := ed25519.NewKeyFromSeed(secret)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{peerName}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	template.Subject.CommonName = peerName
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		RootCAs:      trusted, ServerName: peerName, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
		MinVersion: tls.VersionTLS13, SessionTicketsDisabled: true,
	}, nil
}

func containersSecret() ([]byte, error) {
	credentials, err := client.ContainerCredentials()
	return credentials.Secrets[secretName], err
}

func credentialsOf(secret []byte) client.Credentials {
	return client.Credentials{Secrets: map[string][]byte{secretName: secret}}
}

// channel is a connection that carries messages. Many goroutines may send, and one may receive.
type channel struct {
	net.Conn
	in      *gob.Decoder
	sending sync.Mutex
	out     *gob.Encoder
}

func newChannel(conn net.Conn) *channel {
	return &channel{Conn: conn, in: gob.NewDecoder(conn), out: gob.NewEncoder(conn)}
}

func dial(ctx context.Context, address string, secret []byte, hello greeting) (*channel, error) {
	config, err := tlsFor(secret)
	if err != nil {
		return nil, err
	}
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: handshakeTimeout}, Config: config}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c := newChannel(conn)
	if err := c.send(hello); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// serve hands each connection that holds the secret to admit, until the listener is closed.
func serve(listener net.Listener, config *tls.Config, admit func(*channel, greeting)) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(50 * time.Millisecond) // out of descriptors, until other connections end
			continue
		}
		go func() {
			_ = conn.SetDeadline(time.Now().Add(handshakeTimeout))
			c := newChannel(tls.Server(conn, config))
			if hello, err := receive[greeting](c); err == nil && conn.SetDeadline(time.Time{}) == nil {
				admit(c, hello)
			} else {
				_ = conn.Close()
			}
		}()
	}
}

func (c *channel) send(message any) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	return c.out.Encode(message)
}

func receive[Message any](c *channel) (m Message, err error) {
	err = c.in.Decode(&m)
	return m, err
}

// untilHangUp returns a context that ends when the peer, who has no more to say, is gone.
func (c *channel) untilHangUp(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, c.Conn)
	}()
	return ctx
}
