// Package folder reads many reports: from files, and from folders as CI systems leave them,
// nested and with other programs' files among the reports.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brood/brood/internal/text"
)

// Stdin is the path that stands for the standard input.
const Stdin = "-"

// File may hold a report.
type File struct {
	Path string
	// Folder is the one that the user named. It is empty if the user named the file itself.
	Folder string
}

// Name returns what to call the file.
func (f File) Name() string {
	if f.Path == Stdin {
		return "stdin"
	}
	return f.Path
}

// List returns the files that the paths name, in their order, and each folder's JSON files in lexical order. A folder
// without any, or a part of one that cannot be read, is an error.
func List(paths ...string) (files []File, err error) {
	for _, path := range paths {
		if !IsFolder(path) {
			files = append(files, File{Path: path})
			continue
		}
		found, err := listFolder(path)
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, fmt.Errorf("read %s: %w", text.Safe(filepath.Clean(failure.Path)), failure.Err)
		} else if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// IsFolder reports whether a path names a folder, or a link to one.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return path != Stdin && err == nil && info.IsDir()
}

// Paths returns the path of each file.
func Paths(files []File) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}

// lister walks one folder that the user has named.
type lister struct {
	folder string
	files  []File
	// seen has the real path of each folder that was entered, so that links lead to none twice.
	seen map[string]bool
}

func listFolder(folder string) ([]File, error) {
	l := lister{folder: folder, seen: map[string]bool{}}
	err := l.walk(folder)
	if err == nil && len(l.files) == 0 {
		return nil, noReport(folder)
	}
	return l.files, err
}

func (l *lister) walk(dir string) error {
	absolute, err := filepath.Abs(dir)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil || l.seen[absolute] {
		return err
	}
	l.seen[absolute] = true
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir() || entry.Type() == fs.ModeSymlink && IsFolder(path):
			if err := l.walk(path); err != nil {
				return err
			}
		case isJSON(entry.Name()):
			// Opening a pipe would block. A broken link stays, so that it is named as damaged.
			if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
				l.files = append(l.files, File{Path: path, Folder: l.folder})
			}
		}
	}
	return err
}

// isJSON leaves out the files in which macOS keeps the attributes of others.
func isJSON(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".json") && !strings.HasPrefix(name, "._")
}

func noReport(folder string) error {
	return fmt.Errorf("the folder %s has no report: brood looks for the *.json files that --json saved, "+
		"and unpacks no archive", text.Safe(folder))
}
