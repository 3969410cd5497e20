// Package files keeps the contents of volumes in memory, and joins them into a container's tree.
//
// What an image holds is not known, so any directory comes into being when something is written below it.
package files

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// The causes of errors, beside fs.ErrNotExist.
var (
	errReadOnly     = errors.New("read-only file system")
	ErrIsDirectory  = errors.New("is a directory")
	ErrNotDirectory = errors.New("not a directory")
)

// A Disk is one volume's files, by clean absolute path. A nil value is a directory.
type Disk map[string][]byte

// Put stores a file, which the caller gives up.
func (d Disk) Put(name string, data []byte) {
	if data == nil {
		data = []byte{}
	}
	d.put(clean(name), data)
}

func (d Disk) put(name string, data []byte) {
	for d[name] = data; name != "/"; d[name] = nil {
		name = path.Dir(name)
	}
}

// A Mount shows a disk, or a part of one, at a path.
type Mount struct {
	At, SubPath string
	Disk        Disk
	ReadOnly    bool
}

// A Tree is what one container sees. One of its mounts must be at the root.
type Tree []Mount

func clean(name string) string { return path.Join("/", name) }

// below returns the rest of name, if it is dir or lies in it.
func below(dir, name string) (rest string, ok bool) {
	return strings.CutPrefix(name+"/", strings.TrimSuffix(dir, "/")+"/")
}

// locate returns the deepest mount that holds name, and name's path on its disk.
func (t Tree) locate(name string) (mount Mount, inner string) {
	for _, m := range t {
		m.At = clean(m.At)
		if rest, ok := below(m.At, clean(name)); ok && len(m.At) >= len(mount.At) {
			mount, inner = m, path.Join("/", m.SubPath, rest)
		}
	}
	return mount, inner
}

// ReadFile returns a copy of a file.
func (t Tree) ReadFile(name string) ([]byte, error) {
	m, inner := t.locate(name)
	if data := m.Disk[inner]; data != nil {
		return bytes.Clone(data), nil
	}
	if _, err := t.ReadDir(name); err == nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: ErrIsDirectory}
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// ReadDir returns the sorted names in a directory.
func (t Tree) ReadDir(name string) ([]string, error) {
	m, inner := t.locate(name)
	data, exists := m.Disk[inner]
	if data != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: ErrNotDirectory}
	}
	names := map[string]bool{}
	note := func(dir, other string) bool {
		rest, ok := below(dir, other)
		if first, _, _ := strings.Cut(rest, "/"); ok && first != "" {
			names[first] = true
		}
		return ok
	}
	for other := range m.Disk {
		note(inner, other)
	}
	for _, other := range t {
		exists = note(clean(name), clean(other.At)) || exists
	}
	if !exists {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return slices.Sorted(maps.Keys(names)), nil
}

// WriteFile stores a copy of data.
func (t Tree) WriteFile(name string, data []byte) error {
	if _, err := t.ReadDir(name); err == nil {
		return &fs.PathError{Op: "open", Path: name, Err: ErrIsDirectory}
	}
	return t.write(name, append([]byte{}, data...))
}

// MkdirAll makes a directory, unless there is one.
func (t Tree) MkdirAll(name string) error {
	if _, err := t.ReadDir(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return t.write(name, nil)
}

func (t Tree) write(name string, data []byte) error {
	m, inner := t.locate(name)
	if m.ReadOnly {
		return &fs.PathError{Op: "open", Path: name, Err: errReadOnly}
	}
	for dir := inner; dir != "/"; {
		if dir = path.Dir(dir); m.Disk[dir] != nil {
			return &fs.PathError{Op: "open", Path: name, Err: ErrNotDirectory}
		}
	}
	m.Disk.put(inner, data)
	return nil
}

// RemoveAll removes name and all that its own disk has below it. It need not exist.
func (t Tree) RemoveAll(name string) error {
	m, inner := t.locate(name)
	if m.ReadOnly {
		return &fs.PathError{Op: "remove", Path: name, Err: errReadOnly}
	}
	maps.DeleteFunc(m.Disk, func(other string, _ []byte) bool {
		_, ok := below(inner, other)
		return ok
	})
	return nil
}
