package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// An outFile is a file that a flag names, and that is replaced in one step or not at all.
type outFile struct {
	flag, path string
	mode       fs.FileMode
}

// check finds out before the work whether the file could be written, and that it is none of the inputs.
func (f outFile) check(inputs ...string) error {
	if info, err := os.Stat(f.path); err == nil {
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%s %s is not a file", f.flag, f.path)
		}
		for _, input := range inputs {
			if other, err := os.Stat(input); err == nil && os.SameFile(info, other) {
				return fmt.Errorf("%s %s would replace a file that this command reads: give another name", f.flag, f.path)
			}
		}
	}
	draft, err := f.draft(nil)
	if err != nil {
		return err
	}
	return os.Remove(draft)
}

func (f outFile) write(data []byte) error {
	draft, err := f.draft(data)
	if err != nil {
		return err
	}
	if err := os.Rename(draft, f.target()); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return nil
}

// target follows links, so that they stay links.
func (f outFile) target() string {
	if path, err := filepath.EvalSymlinks(f.path); err == nil {
		return path
	}
	return f.path
}

// draft writes a new file beside the target.
func (f outFile) draft(data []byte) (string, error) {
	path := fmt.Sprintf("%s.%d.tmp", f.target(), os.Getpid())
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
	if err != nil {
		return "", fmt.Errorf("%s %s cannot be written: %w", f.flag, f.path, cmp.Or(errors.Unwrap(err), err))
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}
