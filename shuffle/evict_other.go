//go:build !linux

package shuffle

import "os"

func evict(*os.File, Extent) {}
