package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/crypto"
)

// cachePath returns the file in which kinit leaves its ticket.
func (p *profile) cachePath() (string, error) {
	uid := strconv.Itoa(os.Getuid())
	configured := strings.NewReplacer("%{uid}", uid, "%{USERID}", uid, "%{euid}", strconv.Itoa(os.Geteuid()),
		"%{username}", os.Getenv("USER"), "%{TEMP}", os.TempDir()).Replace(p.first("libdefaults default_ccache_name"))
	standard := "/tmp/krb5cc_" + uid
	name := cmp.Or(os.Getenv("KRB5CCNAME"), configured, standard)
	switch kind, path, hasKind := strings.Cut(name, ":"); {
	case !hasKind || strings.Contains(kind, "/"):
		return name, nil
	case kind == "FILE":
		return path, nil
	}
	return "", fault(UnsupportedCache, fmt.Sprintf("run `export KRB5CCNAME=FILE:%s`, and then kinit", standard),
		"the ticket cache is %s, and only one that is a file can be read", name)
}

// readCache returns the ticket that kinit has got, whether or not it can still be used.
func (p *profile) readCache() (ticket, error) {
	path, err := p.cachePath()
	if err != nil {
		return ticket{}, err
	}
	data, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return ticket{}, fault(NoTicket, runKinit+", or set "+UserKeytab.Name, "there is no ticket cache at %s", path)
	} else if err != nil {
		return ticket{}, fault(NoTicket, runKinit, "%v", err)
	}
	var cache credentials.CCache
	if parse(cache.Unmarshal, data) != nil {
		return ticket{}, fault(NoTicket, runKinit, "%s is not a ticket cache, or is cut short", path)
	}
	owner := principalOf(cache.DefaultPrincipal.PrincipalName.NameString, cache.DefaultPrincipal.Realm)
	for _, entry := range slices.Backward(cache.Credentials) {
		t := ticket{client: owner, server: principalOf(entry.Server.PrincipalName.NameString, entry.Server.Realm), key: entry.Key, end: entry.EndTime}
		if t.server == ticketGranter(owner.realm, owner.realm) && parse(t.sealed.Unmarshal, entry.Ticket) == nil {
			return t, nil
		}
	}
	return ticket{}, fault(NoTicket, runKinit, "%s holds no ticket-granting ticket of %s", path, owner)
}

// checkCached says why a ticket from the cache is of no use.
func checkCached(t ticket) error {
	if now := time.Now(); now.After(t.end) {
		return fault(ExpiredTicket, runKinit, "the ticket of %s expired at %s, and it is now %s", t.client, t.end.Format(time.RFC3339), now.Format(time.RFC3339))
	}
	if _, err := crypto.GetEtype(t.key.KeyType); err != nil {
		return fault(UnsupportedCipher, "put an AES cipher first in krb5.conf's default_tkt_enctypes, and "+runKinit,
			"the ticket of %s uses %s", t.client, cipherName(t.key.KeyType))
	}
	return nil
}
