package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/operator-verdict/verdict/internal/textfile"
	"github.com/operator-verdict/verdict/internal/yamldoc"
)

// A Loader reads the objects of some kinds from files, folders and standard input.
type Loader struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Wanted picks the kinds to return. When it is nil, all are wanted.
	Wanted func(schema.GroupKind) bool
	// Progress, when set, is called after each wanted object.
	Progress func(objectsSoFar int)
}

// A Result is all that Load found. What is wrong with one document does not hide the others.
type Result struct {
	// Objects are in the order of the input. Each has a name, and appears once.
	Objects []Object
	// Problems are the reasons why Objects may lack something that the user meant to give.
	Problems []Problem
	// Lost has an entry for each document that does not parse, or does not say what it is.
	Lost []Lost
	// Notes tell what was skipped without being a problem.
	Notes []string
}

// A Problem is bad input.
type Problem struct {
	// Err says where, what and what next.
	Err error
	// Object is set when it is known which object is affected. That object is not in Result.Objects.
	Object *Object
}

// Load reads files, folders, and standard input for "-". Of a folder it reads the .yaml, .yml and .json
// files at any depth.
func (l Loader) Load(paths ...string) Result {
	if l.Wanted == nil {
		l.Wanted = func(schema.GroupKind) bool { return true }
	}
	run := loading{Loader: l, visited: map[string]bool{}, byID: map[objectID]*copies{}}
	for _, path := range paths {
		run.named(path)
	}
	run.settle()
	return run.result
}

// loading is the state of one Load.
type loading struct {
	Loader
	result  Result
	visited map[string]bool
	byID    map[objectID]*copies
	inOrder []*copies
	count   int
}

// namedFile reads a file that the user gave. Unlike a file in a folder, it must have objects.
func (l *loading) namedFile(path string) {
	data, err := read(path, l.Stdin)
	if err != nil {
		l.problem(err, nil)
		return
	}
	file := l.file(path, data)
	l.reportBroken(file)
	switch {
	case file.documents == 0:
		l.note("%s: is empty", sourceName(path))
	case !file.kubernetes && len(file.broken) == 0:
		l.problem(errNoObjects(path), nil)
	}
}

func (l *loading) folderFile(path string) {
	data, err := read(path, nil)
	if err != nil {
		l.problem(err, nil)
		return
	}
	file := l.file(path, data)
	if len(file.broken) > 0 && !mayHold(data, l.Wanted) {
		l.note("skipped a file that does not parse and names no kind that is needed: %v", file.broken[0])
		return
	}
	l.reportBroken(file)
}

func (l *loading) reportBroken(file fileSummary) {
	for _, err := range file.broken {
		l.problem(err, nil)
	}
	l.result.Lost = append(l.result.Lost, file.lost...)
}

type fileSummary struct {
	documents  int
	kubernetes bool
	broken     []error
	lost       []Lost
}

func (l *loading) file(path string, data []byte) fileSummary {
	var summary fileSummary
	text := sync.OnceValues(func() ([]byte, error) { return textfile.Text(data) })
	for doc := range yamldoc.Parse(data) {
		summary.documents++
		source := documentSource(path, doc)
		value, err := doc.Value()
		if err != nil {
			summary.broken = append(summary.broken, fmt.Errorf("%s: %w", source, err))
			if whole, err := text(); err == nil {
				summary.lost = append(summary.lost, guessLost(whole[doc.Start:doc.End]))
			} else {
				summary.lost = append(summary.lost, guessLost(searchable(data)))
			}
			continue
		}
		contents := contentsOf(value, source)
		summary.kubernetes = summary.kubernetes || contents.kubernetes
		l.take(contents)
	}
	return summary
}

func (l *loading) take(c contents) {
	for _, err := range c.errs {
		l.problem(err, nil)
	}
	l.result.Lost = append(l.result.Lost, c.lost...)
	if len(c.kindless) > 0 {
		l.note("%s: skipped, since it has no kind", listSources(c.kindless))
	}
	for _, f := range c.objects {
		if !l.Wanted(schema.FromAPIVersionAndKind(f.apiVersion, f.kind).GroupKind()) {
			continue
		}
		l.add(f.object())
		l.count++
		if l.Progress != nil {
			l.Progress(l.count)
		}
	}
}

func (l *loading) problem(err error, object *Object) {
	l.result.Problems = append(l.result.Problems, Problem{Err: err, Object: object})
}

func (l *loading) note(format string, args ...any) {
	l.result.Notes = append(l.result.Notes, fmt.Sprintf(format, args...))
}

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
	if l.visit(path) && l.folder(path) == 0 {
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
		if l.visit(path) {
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
	case l.visit(path):
		l.folderFile(path)
	}
	return 1
}

// visit records a path, and says whether it is new. That ends loops of symbolic links, and a file with
// several names is read once.
func (l *loading) visit(path string) (first bool) {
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

func (l *loading) add(object Object) {
	if object.GetName() == "" {
		missing := fmt.Errorf("%s: metadata.name: is missing; give the object a name", object.Where())
		l.problem(cmp.Or(object.checkMetadata(), missing), &object)
		return
	}
	id := objectID{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
	switch known := l.byID[id]; {
	case known == nil:
		l.byID[id] = &copies{first: object}
		l.inOrder = append(l.inOrder, l.byID[id])
	case !reflect.DeepEqual(known.first.Object, object.Object):
		known.differing = append(known.differing, object.Source)
	}
}

// settle waits for the end of the input, since the last document may contradict the first.
func (l *loading) settle() {
	for _, c := range l.inOrder {
		if err := c.check(); err != nil {
			l.problem(err, &c.first)
		} else {
			l.result.Objects = append(l.result.Objects, c.first)
		}
	}
}
