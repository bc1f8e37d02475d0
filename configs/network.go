package configs

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// networkVariables say how to reach the internet from this machine, in either case.
var networkVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"}

func isNetworkVariable(entry string) bool {
	name, value, _ := strings.Cut(entry, "=")
	return value != "" && slices.Contains(networkVariables, strings.ToUpper(name))
}

// SaveNetwork keeps an environment's proxy and certificates for the service, which has none of a shell's variables.
// They are not put in its definition, since a proxy's URL may hold a password.
func SaveNetwork(paths Paths, environment []string) error {
	environment = slices.DeleteFunc(slices.Clone(environment), func(entry string) bool { return !isNetworkVariable(entry) })
	if len(environment) > 0 {
		return renameio.WriteFile(paths.Network(), []byte(strings.Join(environment, "\x00")), 0o600)
	}
	if err := os.Remove(paths.Network()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// SavedNetwork returns what [SaveNetwork] kept, as NAME=value.
func SavedNetwork(paths Paths) []string {
	saved, _ := os.ReadFile(paths.Network()) // most machines need none
	return slices.DeleteFunc(strings.Split(string(saved), "\x00"), func(entry string) bool { return !isNetworkVariable(entry) })
}
