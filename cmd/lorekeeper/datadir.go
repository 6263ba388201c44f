package main

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"

	"github.com/alecthomas/kong"
)

// dataDir is the path of the data folder, which may not exist yet.
type dataDir string

// findDataDir returns the folder given, else Lorekeeper's part of the user's data folder.
func findDataDir(given string) (dataDir, error) {
	if given != "" {
		// MCP clients start a server without a shell, so a leading ~ arrives as it was typed.
		return dataDir(kong.ExpandPath(given)), nil
	}
	base, err := userDataDir()
	if err != nil {
		return "", fmt.Errorf("cannot find your data folder (%w): set LOREKEEPER_DATA_DIR", err)
	}
	return dataDir(filepath.Join(base, "lorekeeper")), nil
}

func userDataDir() (string, error) {
	switch xdg := os.Getenv("XDG_DATA_HOME"); {
	case filepath.IsAbs(xdg):
		return xdg, nil
	case runtime.GOOS == "windows":
		return os.UserCacheDir() // %LocalAppData%, which does not roam
	case runtime.GOOS == "darwin":
		return os.UserConfigDir() // ~/Library/Application Support
	}
	home, err := os.UserHomeDir()
	if err != nil { // some clients start a server with an empty environment
		account, lookupErr := user.Current()
		if lookupErr != nil {
			return "", err
		}
		home = account.HomeDir
	}
	return filepath.Join(home, ".local", "share"), nil
}
