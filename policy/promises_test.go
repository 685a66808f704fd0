package policy

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/testutil/testcases"
)

var update = flag.Bool("update", false, "write the schema, and the golden answers that this version of the rules lacks")

// TestGoldenAnswersChangeOnlyWithTheVersionOfTheRules never overwrites an answer: to
// record another one, raise rulesVersion.
func TestGoldenAnswersChangeOnlyWithTheVersionOfTheRules(t *testing.T) {
	for _, method := range contract.Methods() {
		t.Run(method.Decision, func(t *testing.T) {
			request := method.NewRequest()
			require.NoError(t, protojson.Unmarshal([]byte(testcases.Read(t, "examples/requests/"+method.Decision+".json")), request))
			response, err := NewEngine(Default()).Decide(request)
			require.NoError(t, err)
			contract.KeepMeaning(response.(contract.Response))
			got, err := json.MarshalIndent(json.RawMessage(protojson.Format(response)), "", "  ")
			require.NoError(t, err)

			file := fmt.Sprintf("testdata/rules-%d/%s.json", rulesVersion, method.Decision)
			if _, err := os.Stat(file); err != nil && *update {
				require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
				require.NoError(t, os.WriteFile(file, append(got, '\n'), 0o644))
			}
			want, err := os.ReadFile(file)
			require.NoError(t, err, "run make golden")
			assert.JSONEq(t, string(want), string(got), "an answer has changed: raise rulesVersion, then run make golden")
		})
	}
}

// declaredReasons reads a rule's source, so that no reason can be added without being seen here.
func declaredReasons(t *testing.T, decision string) []string {
	files, err := filepath.Glob(decision + "/*.go")
	require.NoError(t, err)
	var reasons []string
	for _, file := range files {
		for _, match := range regexp.MustCompile(`rule\.Reason = "(.*)"`).FindAllStringSubmatch(testcases.Read(t, "policy/"+file), -1) {
			reasons = append(reasons, match[1])
		}
	}
	return reasons
}

func TestTheSetOfReasonsIsKept(t *testing.T) {
	var declared []string
	for _, method := range contract.Methods() {
		for _, reason := range declaredReasons(t, method.Decision) {
			declared = append(declared, method.Decision+" "+reason)
		}
	}
	released := strings.Split(strings.TrimSpace(testcases.Read(t, "api/reasons.txt")), "\n")
	assert.ElementsMatch(t, released, declared, "add a new reason to api/reasons.txt, and never rename or remove one")
}

func TestEveryReasonHasACaseAndIsInTheManual(t *testing.T) {
	for _, method := range contract.Methods() {
		var tested []string
		for _, c := range testcases.Of(t, method) {
			for outcome := range strings.SplitSeq(c.Outcome, ", ") {
				if _, reason, ok := strings.Cut(outcome, " "); ok && !slices.Contains(tested, reason) {
					tested = append(tested, reason)
				}
			}
		}
		reasons, page := declaredReasons(t, method.Decision), testcases.Read(t, "docs/"+method.Decision+".md")
		assert.ElementsMatch(t, reasons, tested, method.Decision)
		for _, reason := range reasons {
			assert.Contains(t, page, "`"+reason+"`")
		}
	}
}

func TestEverySettingIsInTheManual(t *testing.T) {
	for _, r := range rules {
		page := testcases.Read(t, "docs/"+r.Method().Decision+".md")
		for _, spec := range r.Specs() {
			assert.Contains(t, page, "`"+spec.Path+"`")
		}
	}
}
