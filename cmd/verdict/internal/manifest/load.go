package manifest

import (
	"fmt"
	"io"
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
	// Notes tell what was passed over as none of our business.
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

// namedFile holds a file to a higher standard than one in a folder: the user meant it to have objects.
func (l *loading) namedFile(path string) {
	data, err := read(path, l.Stdin)
	if err != nil {
		l.problem(err, nil)
		return
	}
	file := l.file(path, data)
	l.lose(file)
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
	l.lose(file)
}

func (l *loading) lose(file fileSummary) {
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
		value, err := documentValue(doc)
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
		l.note("%s: skipped, since it has no kind", listPlaces(c.kindless))
	}
	for _, f := range c.objects {
		if !l.Wanted(schema.FromAPIVersionAndKind(f.apiVersion, f.kind).GroupKind()) {
			continue
		}
		l.add(f.object())
		if l.count++; l.Progress != nil {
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
