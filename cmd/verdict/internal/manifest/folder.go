package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// named reads a path that the user gave, whatever its ending, and even if it is a pipe.
func (l *loading) named(path string) {
	if path != stdinPath {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			l.namedFolder(path)
			return
		}
	}
	// A pipe has nothing more to give, and opening it again would wait for ever.
	if key := "named " + path; !l.visited[key] {
		l.visited[key] = true
		l.namedFile(path)
	}
}

func (l *loading) namedFolder(path string) {
	if l.firstVisit(path) && l.folder(path) == 0 {
		l.note("%s: holds no .yaml, .yml or .json file", printable(path))
	}
}

// folder returns how many manifests it came across.
func (l *loading) folder(dir string) (files int) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		l.problem(fmt.Errorf("%s: %w", printable(dir), cmp.Or(errors.Unwrap(err), err)), nil)
	}
	for _, entry := range entries {
		files += l.folderEntry(filepath.Join(dir, entry.Name()))
	}
	return files
}

func (l *loading) folderEntry(path string) (files int) {
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		if l.firstVisit(path) {
			return l.folder(path)
		}
		return 0
	case !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
		return 0
	case errors.Is(err, os.ErrPermission):
		l.problem(fmt.Errorf("%s: %w", printable(path), os.ErrPermission), nil)
	case err != nil || !info.Mode().IsRegular():
		// Opening a pipe would wait for a writer.
		l.note("%s: skipped, since it is not a regular file", printable(path))
	case l.firstVisit(path):
		l.folderFile(path)
	}
	return 1
}

// firstVisit ends loops of symbolic links, and reads once what has several names.
func (l *loading) firstVisit(path string) bool {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	seen := l.visited[path]
	l.visited[path] = true
	return !seen
}

var (
	kindMention  = regexp.MustCompile(`\bkind["']?\s*:\s*["']?(\w+)`)
	groupMention = regexp.MustCompile(`\bapiVersion["']?\s*:\s*["']?(?:([\w.-]+)\\?/)?`)
)

// searchable drops the zero bytes, without which even damaged UTF-16 can be searched.
func searchable(data []byte) []byte { return bytes.ReplaceAll(data, []byte{0}, nil) }

// mayHold guesses from the text of a file that does not parse whether a wanted object is lost with it.
func mayHold(data []byte, wanted func(schema.GroupKind) bool) bool {
	text := searchable(data)
	groups, kinds := mentions(groupMention, text), mentions(kindMention, text)
	const mostPairs = 1 << 20
	if len(kinds) == 0 || len(groups)*len(kinds) > mostPairs {
		return len(groups) > 0 // It is a manifest, and there is no telling of what.
	}
	groups[""] = true
	for kind := range kinds {
		for group := range groups {
			if wanted(schema.GroupKind{Group: group, Kind: strings.TrimSuffix(kind, "List")}) {
				return true
			}
		}
	}
	return false
}

func mentions(pattern *regexp.Regexp, text []byte) map[string]bool {
	names := map[string]bool{}
	for _, match := range pattern.FindAllSubmatch(text, -1) {
		names[string(match[1])] = true
	}
	return names
}
