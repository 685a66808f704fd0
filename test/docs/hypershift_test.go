package docs_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/operator-verdict/verdict/test/internal/harness"
)

const (
	module   = "github.com/operator-verdict/verdict"
	standIns = module + "/test/docs/testdata/hypershift"
)

var goBlock = regexp.MustCompile("(?ms)^```go\n(.*?)^```$")

// snippetImports has the path of each package that the page's snippets name.
var snippetImports = map[string]string{
	"context":          "context",
	"grpc":             "google.golang.org/grpc",
	"corev1":           "k8s.io/api/core/v1",
	"types":            "k8s.io/apimachinery/pkg/types",
	"ctrl":             "sigs.k8s.io/controller-runtime",
	"client":           "sigs.k8s.io/controller-runtime/pkg/client",
	"cluster":          "sigs.k8s.io/controller-runtime/pkg/cluster",
	"clients":          module + "/clients",
	"verdictnode":      module + "/clients/node",
	"release":          module + "/clients/release",
	"secret":           module + "/clients/secret",
	"sidecar":          module + "/clients/sidecar",
	"verdictv1":        module + "/gen/verdict/v1",
	"policy":           module + "/policy",
	"verdict":          standIns + "/verdict",
	"hyperv1":          standIns + "/api",
	"hyperkarpenterv1": standIns + "/api",
	"awskarpenterv1":   standIns + "/api",
	"karpenterutil":    standIns + "/api",
	"operator":         standIns + "/api",
	"upsert":           standIns + "/api",
}

// TestTheHyperShiftPagesSnippetsCompile adds each to the stand-ins in testdata, through an overlay.
func TestTheHyperShiftPagesSnippetsCompile(t *testing.T) {
	blocks := goBlock.FindAllStringSubmatch(read(t, harness.Path("docs", "hypershift.md")), -1)
	require.NotEmpty(t, blocks)
	folder := t.TempDir()
	overlay := struct{ Replace map[string]string }{Replace: map[string]string{}}
	for i, block := range blocks {
		pkg := "operators"
		if strings.HasPrefix(block[1], "// support/verdict/") {
			pkg = "verdict"
		}
		name := fmt.Sprintf("snippet%d.go", i)
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(asFile(pkg, block[1])), 0o600))
		overlay.Replace[harness.Path("test", "docs", "testdata", "hypershift", pkg, name)] = filepath.Join(folder, name)
	}
	encoded, err := json.Marshal(overlay)
	require.NoError(t, err)
	overlayFile := filepath.Join(folder, "overlay.json")
	require.NoError(t, os.WriteFile(overlayFile, encoded, 0o600))

	output, err := exec.Command("go", "build", "-overlay", overlayFile, standIns+"/operators").CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func asFile(pkg, snippet string) string {
	_, code, _ := strings.Cut(snippet, "\n") // The first line names a file.
	file := "package " + pkg + "\n"
	for name, path := range snippetImports {
		if regexp.MustCompile(`[^\w.]` + name + `\.[A-Z]`).MatchString(code) {
			file += fmt.Sprintf("import %s %q\n", name, path)
		}
	}
	return file + code
}
