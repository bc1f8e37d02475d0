package cmdutil

import "agentmail/configs"

// LoadConfig reads the settings, and passes their warnings on.
func (env *Env) LoadConfig() (configs.Loaded, error) {
	paths, err := Locate()
	if err != nil {
		return configs.Loaded{}, err
	}
	loaded, err := configs.Load(paths.Config)
	for _, warning := range loaded.Warnings {
		env.Note("warning: %s", warning)
	}
	return loaded, err
}

// CurrentSettings has the default for whatever cannot be read.
func CurrentSettings() configs.Settings {
	paths, _ := Locate()
	loaded, _ := configs.Load(paths.Config)
	return loaded.Settings
}

// CurrentSecrets is read at each use, since the token can be rotated under a running daemon or server.
func CurrentSecrets() []string {
	paths, _ := Locate()
	secrets, _ := paths.Secrets() // whoever loads the settings reports what is wrong with them
	return secrets
}
