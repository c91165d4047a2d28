package bobbin

import (
	"os"
	"path/filepath"

	"github.com/bobbin/bobbin/integration/hadoop"
)

// Kinit returns the command of a principal who has a ticket and the site files of confDir, and no token or secret.
func Kinit(kdc *hadoop.KDC, principal, confDir string) (CLI, error) {
	c, err := NewCLI()
	if err != nil {
		return c, err
	}
	cache, err := kdc.Kinit(principal)
	if err != nil {
		return c, err
	}
	c.Env = kdc.Env(cache)
	if c.ConfDir, err = os.MkdirTemp(kdc.Dir, "conf-"); err != nil {
		return c, err
	}
	siteFiles, err := filepath.Glob(filepath.Join(confDir, "*.xml"))
	for i := 0; i < len(siteFiles) && err == nil; i++ {
		err = os.Symlink(siteFiles[i], filepath.Join(c.ConfDir, filepath.Base(siteFiles[i])))
	}
	return c, err
}
