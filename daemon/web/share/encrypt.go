package share

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"filippo.io/age"
	"github.com/google/renameio/v2"

	"agentmail/daemon/plaintext"
)

// EncryptedSuffix ends the name of an encrypted bundle.
const EncryptedSuffix = ".zip.age"

// Anyone can encrypt to a public key, so what a zip unpacks to is bounded.
const (
	largestEntry  = 256 << 20
	largestBundle = 16 << 30
)

// ParseRecipients reads age public keys.
func ParseRecipients(keys []string) (recipients []age.Recipient, err error) {
	for i, key := range keys {
		parsed, err := age.ParseRecipients(strings.NewReader(key))
		if err != nil { // which may quote it, and it may be a secret key
			return nil, fmt.Errorf("recipient %d is not an age public key; give one that starts with age1, as 'age-keygen -y' prints", i+1)
		}
		recipients = append(recipients, parsed...)
	}
	return recipients, nil
}

func isEncrypted(file string) bool {
	const magic = "age-encryption.org/"
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, int64(len(magic))))
	return string(start) == magic
}

// An encrypted destination streams a zip through age, so no plaintext ever reaches the disk.
type encrypted struct {
	file   *renameio.PendingFile
	cipher io.WriteCloser
	zip    *zip.Writer
}

func newEncrypted(file string, recipients []age.Recipient) (*encrypted, error) {
	if _, err := os.Lstat(file); err == nil && !isEncrypted(file) {
		return nil, fmt.Errorf("%s exists and is not an encrypted bundle, so it was left alone; choose another name", file)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return nil, err
	}
	pending, err := renameio.NewPendingFile(file, renameio.WithTempDir(filepath.Dir(file)), renameio.WithPermissions(0o644))
	if err != nil {
		return nil, err
	}
	cipher, err := age.Encrypt(pending, recipients...)
	if err != nil {
		return nil, errors.Join(err, pending.Cleanup())
	}
	return &encrypted{pending, cipher, zip.NewWriter(cipher)}, nil
}

func (e *encrypted) put(name string, data []byte) error {
	w, err := e.zip.Create(name)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

func (e *encrypted) commit() error {
	if err := errors.Join(e.zip.Close(), e.cipher.Close()); err != nil {
		return err
	}
	return e.file.CloseAtomicallyReplace()
}

func (e *encrypted) discard() { _ = e.file.Cleanup() }

// Decrypt unpacks an encrypted bundle into a directory, which changes only if the whole of it verifies.
func Decrypt(ctx context.Context, file, identityFile, dir string) (Manifest, error) {
	keys, err := plaintext.ReadFile(identityFile)
	if err != nil {
		return Manifest{}, fmt.Errorf("cannot read the identity (%w); name the file that holds your age secret key", err)
	}
	identities, err := age.ParseIdentities(strings.NewReader(string(keys)))
	if err != nil { // which may quote it
		return Manifest{}, fmt.Errorf("%s is not an age identity file; give one that age-keygen wrote", identityFile)
	}
	f, err := os.Open(file)
	if err != nil {
		return Manifest{}, err
	}
	defer f.Close()
	archive, err := openZip(f, identities)
	if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey {
		return Manifest{}, fmt.Errorf("%s was not encrypted to that identity; give another, or ask for an export to its public key", file)
	}
	if err != nil {
		return Manifest{}, fmt.Errorf("%s is damaged, or is not an encrypted bundle (%w); get a fresh copy", file, err)
	}
	out, err := newFolder(dir)
	if err != nil {
		return Manifest{}, err
	}
	defer out.discard()
	if err := unpack(ctx, archive, out); err != nil {
		return Manifest{}, fmt.Errorf("nothing was unpacked from %s: %w", file, err)
	}
	m, err := Verify(out.draft, nil)
	if err != nil {
		return m, errors.New(strings.ReplaceAll(err.Error(), out.draft, "the content of "+file))
	}
	return m, out.commit()
}

func openZip(f *os.File, identities []age.Identity) (*zip.Reader, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	plain, size, err := age.DecryptReaderAt(f, info.Size(), identities...)
	if err != nil {
		return nil, err
	}
	return zip.NewReader(plain, size)
}

func unpack(ctx context.Context, archive *zip.Reader, out destination) error {
	var total uint64
	for _, entry := range archive.File {
		total += entry.UncompressedSize64 // the reader fails an entry that is longer than it says
		switch name := strings.TrimSuffix(entry.Name, "/"); {
		case ctx.Err() != nil:
			return ctx.Err()
		case !fs.ValidPath(name) || strings.Contains(name, `\`):
			return fmt.Errorf("its entry %q would leave the directory", entry.Name)
		case entry.Mode().IsDir():
			continue
		case !entry.Mode().IsRegular():
			return fmt.Errorf("its entry %q is not a plain file", entry.Name)
		case entry.UncompressedSize64 > largestEntry || total > largestBundle:
			return errors.New("it has a file of more than 256 MiB, or more than 16 GiB in all")
		}
		r, err := entry.Open()
		if err != nil {
			return err
		}
		data, err := io.ReadAll(r)
		if err = errors.Join(err, r.Close()); err == nil {
			err = out.put(entry.Name, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
