// Package durable keeps a ResourceManager's state: in a file, or in ZooKeeper where
// ResourceManagers stand by for one another. Records hold users' credentials, so only
// the daemons can read either.
package durable

import (
	"encoding/hex"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/store"
)

// Open is a [store.Open].
func Open(cfg *conf.Config, secret token.Secret, id string, log *slog.Logger) (store.Place, error) {
	switch {
	case id != "":
		return newEnsemble(cfg, secret, id, log)
	case !keys.RMRecovery.Get(cfg):
		return nil, nil
	}
	dir, err := storeDir(cfg, secret)
	return directory{dir, log}, err
}

// storeDir keeps clear of /tmp, which a reboot may empty, unless the operator has chosen it.
func storeDir(cfg *conf.Config, secret token.Secret) (string, error) {
	if dir := keys.RMStoreDir.Get(cfg); dir != "" {
		return dir, nil
	}
	// No cluster may take up the applications of another that ran here.
	name := "rm-" + hex.EncodeToString(secret.Lasting("store directory")[:4])
	if keys.TmpDir.IsSet(cfg) {
		return filepath.Join(keys.TmpDir.Get(cfg), name), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("set %s: %w", keys.RMStoreDir.Name, err)
	}
	return filepath.Join(home, ".local", "state", "bobbin", name), nil
}
