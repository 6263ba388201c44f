package main

import (
	"context"
	"errors"
)

// importCommand is `lorekeeper import [FOLDER|ZIP]`.
type importCommand struct {
	Source string `arg:"" optional:"" name:"folder|zip" help:"Open5e v2 data. Without it, the two SRDs are downloaded."`
}

// Run imports the books into the data folder. The context ends on an interrupt.
func (c *importCommand) Run(ctx context.Context, data dataDir) error {
	return errors.New("import is not written yet")
}
