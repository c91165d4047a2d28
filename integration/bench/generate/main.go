// Command generate writes one of the benchmark's inputs to a local file.
//
//	go run ./integration/bench/generate text 200MB /tmp/text
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/bobbin/bobbin/integration/bench/inputs"
)

func main() {
	if err := generate(os.Args[1:]); err != nil {
		log.SetFlags(0)
		log.Fatal(err)
	}
}

func generate(args []string) error {
	var names []string
	for _, kind := range inputs.Kinds {
		names = append(names, kind.Name)
	}
	if len(args) != 3 || !slices.Contains(names, args[0]) {
		return fmt.Errorf("usage: generate KIND SIZE FILE, where KIND is one of %s; give customers the size of their orders", names)
	}
	size, err := humanize.ParseBytes(args[1])
	if err != nil {
		return fmt.Errorf("%q is no size: %w", args[1], err)
	}
	file, err := os.Create(args[2])
	if err != nil {
		return err
	}
	return errors.Join(inputs.Kinds[slices.Index(names, args[0])].Write(file, int64(size)), file.Close())
}
