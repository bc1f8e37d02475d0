package share

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agentmail/daemon/plaintext"
)

// PublicKey returns the public half of a key.
func PublicKey(key ed25519.PrivateKey) ed25519.PublicKey { return key.Public().(ed25519.PublicKey) }

// FormatKey writes a public key as the manifest does.
func FormatKey(key ed25519.PublicKey) string { return base64.StdEncoding.EncodeToString(key) }

// ReadKey reads a signing key: PKCS #8 in PEM, as OpenSSL writes it, or a bare 32-byte seed.
func ReadKey(file string) (ed25519.PrivateKey, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the signing key: %w", err)
	}
	if len(data) == ed25519.SeedSize {
		return ed25519.NewKeyFromSeed(data), nil
	}
	text, _ := plaintext.Decode(data) // PEM passes over whatever is around the key
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes) // any failure is reported below
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s is not an Ed25519 private key in PKCS #8 PEM; name a file that does not exist, and one is made", file)
}

// CreateKey writes a new signing key, and its public half beside it as FILE.pub. It overwrites neither.
func CreateKey(file string) (ed25519.PrivateKey, error) {
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	secret, errSecret := x509.MarshalPKCS8PrivateKey(key)
	open, errOpen := x509.MarshalPKIXPublicKey(public)
	if err = errors.Join(errSecret, errOpen, os.MkdirAll(filepath.Dir(file), 0o700)); err == nil {
		err = writeNew(file+".pub", pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: open}), 0o644)
	}
	if err == nil {
		err = writeNew(file, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: secret}), 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make a signing key (%w); choose another file", err)
	}
	return key, nil
}

// ParsePublicKey takes a key in base64, or a file that holds one so or in PEM.
func ParsePublicKey(keyOrFile string) (ed25519.PublicKey, error) {
	parse := func(text string) ed25519.PublicKey {
		if raw, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text)); err == nil && len(raw) == ed25519.PublicKeySize {
			return raw
		}
		block, _ := pem.Decode([]byte(text))
		if block == nil {
			return nil
		}
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes) // a failure leaves it nil
		key, _ := parsed.(ed25519.PublicKey)
		return key
	}
	if key := parse(keyOrFile); key != nil {
		return key, nil
	}
	if data, err := plaintext.ReadFile(keyOrFile); err == nil {
		if key := parse(string(data)); key != nil {
			return key, nil
		}
	}
	return nil, errors.New(
		"the public key is neither an Ed25519 key in base64 nor a file that holds one; give the line that the export printed, or the key's .pub file")
}
