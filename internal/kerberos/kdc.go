package kerberos

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/messages"

	"github.com/bobbin/bobbin/internal/ports"
)

const (
	// kdcTimeout leaves time to try another within the 10 s that a server gives a client to authenticate.
	kdcTimeout = 3 * time.Second
	maxReply   = 1 << 20
)

// kdcs returns the addresses of a realm's KDCs, in the order of preference.
func (p *profile) kdcs(ctx context.Context, realm string) (addresses []string) {
	for _, address := range p.values["realms "+realm+" kdc"] {
		address = strings.TrimPrefix(address, "tcp/")
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), "88")
		}
		addresses = append(addresses, address)
	}
	if addresses == nil && p.mayLookUpKDCs() {
		_, records, _ := net.DefaultResolver.LookupSRV(ctx, "kerberos", "tcp", realm+".") // none is an answer too
		for _, record := range records {
			addresses = append(addresses, net.JoinHostPort(record.Target, strconv.Itoa(int(record.Port))))
		}
	}
	return addresses
}

// send returns the reply of the first of a realm's KDCs that is in service.
func (p *profile) send(ctx context.Context, client principal, realm string, request []byte) ([]byte, error) {
	var failures []string
	// A login takes three requests, and its caller would not outwait a dead machine for each.
	addresses := p.kdcs(ctx, realm)
	slices.SortStableFunc(addresses, func(a, b string) int { return p.lastFailure(a).Compare(p.lastFailure(b)) })
	for _, address := range addresses {
		reply, err := roundTrip(ctx, address, request)
		if err == nil && isOutOfService(reply) {
			err = fmt.Errorf("%s says that its service is unavailable", address)
		}
		if err == nil {
			return reply, nil
		}
		p.failures.Store(address, time.Now())
		if failures = append(failures, err.Error()); ctx.Err() != nil {
			break // The rest have not failed.
		}
	}
	if failures == nil {
		return nil, fault(BadConfiguration, "list one under [realms], or name another file in KRB5_CONFIG", "%s names no KDC of the realm %q, which %s needs", p.files, realm, client)
	}
	return nil, fault(Unreachable, "start it, open its TCP port, or correct "+p.files, "%s cannot reach a KDC of %s: %s", client, realm, strings.Join(failures, ", "))
}

// isOutOfService is true of the one refusal that another KDC need not repeat, as when this one has lost its database.
func isOutOfService(reply []byte) bool {
	var refusal messages.KRBError
	return parse(refusal.Unmarshal, reply) == nil && refusal.ErrorCode == errorcode.KDC_ERR_SVC_UNAVAILABLE
}

// lastFailure is zero for a KDC that has never failed.
func (p *profile) lastFailure(address string) time.Time {
	stored, _ := p.failures.Load(address)
	at, _ := stored.(time.Time)
	return at
}

func roundTrip(ctx context.Context, address string, request []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, kdcTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Unix(1, 0)) })()
	if _, err := conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(request))), request...)); err != nil {
		return nil, err
	}
	var size uint32
	if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
		return nil, fmt.Errorf("%s does not answer: %w", address, err)
	}
	if size > maxReply {
		return nil, fmt.Errorf("%s does not answer as a KDC does", address)
	}
	return ports.ReadClaimed(conn, int(size))
}
