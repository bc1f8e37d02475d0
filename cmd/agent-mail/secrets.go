package main

// currentSecrets is read at each use, since the token can be rotated under a running daemon or server.
func currentSecrets() []string {
	paths, _ := locate()
	secrets, _ := paths.Secrets() // whoever loads the settings reports what is wrong with them
	return secrets
}
