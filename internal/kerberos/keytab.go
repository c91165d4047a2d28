package kerberos

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/types"
)

// keyring is the content of a keytab.
type keyring struct {
	path string
	keys map[principal][]types.EncryptionKey // the newest first
}

func readKeytab(path string) (keyring, error) {
	ring := keyring{path, map[principal][]types.EncryptionKey{}}
	data, err := readFile(strings.TrimPrefix(path, "FILE:"))
	if err != nil {
		return ring, fault(BadKeytab, "correct the path, or let this user read it", "%v", err)
	}
	var file keytab.Keytab
	if parse(file.Unmarshal, data) != nil {
		return ring, fault(BadKeytab, "export it again", "%s is not a keytab, or is cut short", path)
	}
	entries := file.Entries // of a type that has no exported name, which sort.SliceStable does without
	sort.SliceStable(entries, func(a, b int) bool { return entries[a].KVNO > entries[b].KVNO })
	for _, entry := range entries {
		who := principalOf(entry.Principal.Components, entry.Principal.Realm)
		ring.keys[who] = append(ring.keys[who], entry.Key)
	}
	return ring, nil
}

func (r keyring) principals() []principal {
	return slices.SortedFunc(maps.Keys(r.keys), func(a, b principal) int { return cmp.Compare(a.String(), b.String()) })
}

// aesKeys returns a principal's keys that are fit for use.
func (r keyring) aesKeys(who principal) ([]types.EncryptionKey, error) {
	all := r.keys[who]
	if len(all) == 0 {
		return nil, fault(BadKeytab, "correct the principal or the path", "%s has no key for %s; it holds %v", r.path, who, r.principals())
	}
	usable := slices.DeleteFunc(slices.Clone(all), func(key types.EncryptionKey) bool { return !slices.Contains(aes, key.KeyType) })
	if len(usable) == 0 {
		return nil, fault(UnsupportedCipher, askForAES, "%s has no AES key for %s, only %s", r.path, who, cipherName(all[0].KeyType))
	}
	return usable, nil
}

// keysOf is aesKeys for a keytab as it is now.
func keysOf(path string, who principal) ([]types.EncryptionKey, error) {
	ring, err := readKeytab(path)
	if err != nil {
		return nil, err
	}
	return ring.aesKeys(who)
}

// cipherName returns the longest of a cipher's names.
func cipherName(id int32) string {
	name := "unknown"
	for candidate, its := range etypeID.ETypesByName {
		if its == id && (name == "unknown" || cmp.Or(len(candidate)-len(name), strings.Compare(candidate, name)) > 0) {
			name = candidate
		}
	}
	return name
}

var errWrongKey = errors.New("it was not made with the right key")

// decrypt tries each key of the right cipher. A key's version is no guide: Active Directory's often differ from the keytab's.
func decrypt(sealed types.EncryptedData, usage uint32, keys ...types.EncryptionKey) (plain []byte, err error) {
	for _, key := range keys {
		if key.KeyType == sealed.EType && parse(func(data []byte) (err error) {
			plain, err = crypto.DecryptMessage(data, key, usage)
			return err
		}, sealed.Cipher) == nil {
			return plain, nil
		}
	}
	return nil, errWrongKey
}

// open decrypts a message, and hands it to its parser.
func open(sealed types.EncryptedData, usage uint32, parser func([]byte) error, keys ...types.EncryptionKey) error {
	plain, err := decrypt(sealed, usage, keys...)
	if err != nil {
		return err
	}
	return parse(parser, plain)
}
