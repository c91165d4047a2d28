package keys

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/bobbin/bobbin/internal/conf"
)

// NamesRM reports whether a configuration names a ResourceManager.
func NamesRM(c *conf.Config) bool {
	return RMHostname.IsSet(c) || RMAddress.IsSet(c) || RMHighAvailability.Get(c)
}

// PointAtRM makes cfg name the ResourceManager at HOST or HOST:PORT, and no other. A list names an active one and its standbys.
func PointAtRM(cfg *conf.Config, list string) error {
	addresses := strings.Split(list, ",")
	if slices.Equal(addresses, RMAddresses(cfg, RMAddress)) {
		return nil
	}
	for name := range cfg.All() {
		if managersAddress.MatchString(name) {
			cfg.Unset(name)
		}
	}
	if len(addresses) == 1 {
		return setManager(cfg, list, "")
	}
	var ids []string
	for i, address := range addresses {
		ids = append(ids, fmt.Sprint("rm", i+1))
		if err := setManager(cfg, strings.TrimSpace(address), "."+ids[i]); err != nil {
			return err
		}
	}
	cfg.SetLiteral(RMHighAvailability.Name, "true", CommandLine)
	cfg.SetLiteral(RMIDList.Name, strings.Join(ids, ","), CommandLine)
	return nil
}

var managersAddress = regexp.MustCompile(`^yarn\.resourcemanager\.(ha\.enabled$|(scheduler\.|resource-tracker\.)?address\b)`)

// setManager sets the keys of one ResourceManager, which end in suffix.
func setManager(cfg *conf.Config, address, suffix string) error {
	host, port, err := net.SplitHostPort(address)
	if !strings.Contains(address, ":") {
		host, err = address, nil
	}
	if err == nil && (host == "" || strings.Trim(port, "0123456789") != "") {
		err = errors.New("want HOST:PORT, or embedded")
	}
	if err != nil {
		return fmt.Errorf("--rm %s: %w", address, err)
	}
	cfg.SetLiteral(RMHostname.Name+suffix, host, CommandLine)
	if port != "" {
		cfg.SetLiteral(RMAddress.Name+suffix, address, CommandLine)
	}
	return nil
}
