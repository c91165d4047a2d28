package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/bobbin/bobbin/hdfsclient"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/logs"
)

// checkKeepers looks at the directories on HDFS above each user's staged jobs and logs. Whoever
// may rename what is in one of them can put a directory of their own in place of any user's.
func (c *check) checkKeepers(ctx context.Context, cfg *conf.Config, files *hdfsclient.Client) {
	manager, _ := kerberos.ShortName(cfg, kerberos.ResourceManager.Principal.Get(cfg)) // With none, the others remain.
	seen := map[hdfsclient.Path]bool{}
	for _, key := range []conf.Key[string]{keys.StagingDir, logs.ArchiveRoot} {
		shared, err := files.Resolve(key.Get(cfg))
		if err != nil || shared.IsLocal() {
			continue
		}
		above := []hdfsclient.Path{shared}
		for above[0] != above[0].Dir() {
			above = slices.Insert(above, 0, above[0].Dir())
		}
		trusted := []string{manager, "mapred"} // Hadoop's history server owns such directories.
		for depth, dir := range above {
			info, err := files.Stat(ctx, dir)
			if depth == 0 {
				trusted = append(trusted, info.Owner) // the superuser
			}
			switch {
			case err != nil || seen[dir]:
			case !slices.Contains(trusted, info.Owner):
				c.add(Warning, fmt.Sprintf("as the superuser, run 'bobbin fs -chown %s %s'", trusted[len(trusted)-1], dir.Path()),
					"%s owns %s, and so could replace other users' directories under %s", info.Owner, dir.Path(), key.Name)
			case info.Mode&0o002 != 0 && info.Mode&fs.ModeSticky == 0:
				c.add(Warning, fmt.Sprintf("as the superuser, run 'bobbin fs -chmod +t %s'", dir.Path()),
					"%s lacks the sticky bit, so anyone could replace other users' directories under %s", dir.Path(), key.Name)
			}
			seen[dir] = true
		}
	}
}
