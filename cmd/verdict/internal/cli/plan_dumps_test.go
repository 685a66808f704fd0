package cli

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func dumpPath(name string) string { return filepath.Join("testdata", "plan", name) }

func dumpText(t *testing.T, name string, edits ...string) string {
	text, err := os.ReadFile(dumpPath(name))
	require.NoError(t, err)
	return strings.NewReplacer(edits...).Replace(string(text))
}

func planPath(path string, args ...string) outcome {
	return run("", append([]string{"plan", "-f", path, "-o", "json"}, args...)...)
}

func folderOf(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return folder
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.String()
}

func TestANodeWhoseLabelsWereSyncedGetsItsLabelItself(t *testing.T) {
	o := planPath(dumpPath("labels-synced.yaml"), "--policy", dumpPath("through-machine.policy.yaml"))
	require.Zero(t, o.status, o.stderr)
	assert.Equal(t, []string{"alder APPLY ReplacePool", "workers-1 NONE AlreadyLabelled"}, o.decided(t))
	assert.Contains(t, o.stdout, `"hypershift.openshift.io/nodepool-globalps-enabled": "true"`)
}

func TestAnEmptyGraphRejectsNoPinThatIsRunning(t *testing.T) {
	o := planPath(dumpPath("running-pin.yaml"), "--release-graph", dumpPath("empty-graph.json"))
	require.Zero(t, o.status, o.stderr)
	assert.Contains(t, o.decided(t), "gpu NONE PinKeptWithoutGraph")
}

func TestElidedValuesAreNotCompared(t *testing.T) {
	const region = "  azure_region: northeurope"
	for name, input := range map[string]string{
		"by a must-gather": dumpText(t, "elided-secrets.yaml"),
		"in plain text":    example(t, "secret", region, "  azure_region: <redacted>"),
		"by plan":          example(t, "secret", "stringData:\n"+region, "data: {azure_region: REDACTED}\nstringData:"),
	} {
		o := planJSON(input)
		assert.Equal(t, exitBadInput, o.status, name)
		assert.Contains(t, o.stderr, "azure-ingress-credentials): its values were elided and cannot be compared", name)
		assert.NotContains(t, o.stdout, "azure-ingress-credentials", name)
		assert.Contains(t, o.decided(t), "cloud-network-config-controller-creds APPLY Owner", name)
	}
	o := planJSON(example(t, "secret", "never-printed", "13 bytes long"))
	assert.Zero(t, o.status, "a key that is not compared may be elided")
}

func TestOnlyTheAllowedPartsOfASecretArePrinted(t *testing.T) {
	input := dumpText(t, "secret-copy.yaml",
		"  name: juniper\n", "  name: juniper\n  uid: uid-juniper\n",
		"kind: Secret\nmetadata:\n  annotations:\n", `kind: Secret
type: Opaque
backup: hidden-1
metadata:
  labels: {team: a}
  managedFields: [{manager: hidden-2}]
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: u, note: hidden-3}]
  annotations:
    hypershift.openshift.io/cluster: hidden-4
`)
	for _, args := range [][]string{{"-o", "json", "--explain"}, {"--explain"}} {
		o := run(input, append([]string{"plan", "-f", "-"}, args...)...)
		require.Zero(t, o.status, o.stderr)
		assert.NotRegexp(t, "hidden|H4sI|ZXhhbXBsZS12|example-value", o.stdout+o.stderr)
		assert.Contains(t, o.stdout, `"clusters/juniper"`)
	}

	var printed struct {
		Objects []struct {
			Type     string
			Metadata json.RawMessage
			Data     map[string]string
		}
	}
	require.NoError(t, json.Unmarshal([]byte(planJSON(input).stdout), &printed))
	secret := printed.Objects[0]
	assert.Equal(t, "Opaque", secret.Type)
	assert.Equal(t, "REDACTED", secret.Data["extra"])
	assert.Equal(t, "d2VzdGV1cm9wZQ==", secret.Data["azure_region"])
	assert.JSONEq(t, `{
		"name": "azure-ingress-credentials", "namespace": "clusters-juniper", "labels": {"team": "a"},
		"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": "u"}],
		"annotations": {"example.com/applied": "REDACTED", "hypershift.openshift.io/cluster": "clusters/juniper"}
	}`, string(secret.Metadata))
}

func TestAListThatIsCutShortLeavesWhatDependsOnItUndecided(t *testing.T) {
	o := planPath(dumpPath("cut-dump"))
	assert.Equal(t, exitBadInput, o.status)
	assert.Contains(t, o.stderr, "secrets.yaml, document 1: ends before its kind")
	assert.Empty(t, o.decided(t))

	whole := dumpText(t, "cut-dump/secrets.yaml") + "kind: List"
	asJSON, err := yaml.YAMLToJSON([]byte(whole))
	require.NoError(t, err)
	folder := folderOf(t, map[string]string{
		"clusters.yaml": dumpText(t, "cut-dump/clusters.yaml"),
		"nodes.yaml":    example(t, "node"),
	})
	for _, text := range []string{whole, string(asJSON), gzipped(t, whole)} {
		for end := len(text) - 1; end >= len(`{"apiVersion":`); end -= 3 {
			require.NoError(t, os.WriteFile(filepath.Join(folder, "secrets.yaml"), []byte(text[:end]), 0o600))
			o := planPath(folder)
			require.Equal(t, exitBadInput, o.status, "%q: %s", text[:end], o.stderr)
			require.Contains(t, o.stderr, "secrets.yaml", text[:end])
			require.Equal(t, exampleNodes, o.decided(t), text[:end])
		}
	}
}

func TestASecretThatMayBeInAnUnreadPartIsNotCreated(t *testing.T) {
	const list = `{"apiVersion": "v1", "kind": "SecretList", "metadata": {%s}, "items": []}`
	const failure = `{"apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Failure", "code": 403}`
	for _, c := range []struct{ want, text string }{
		{"is one page of a longer list", fmt.Sprintf(list, `"continue": "abc"`)},
		{"is one page of a longer list", fmt.Sprintf(list, `"remainingItemCount": 3`)},
		{"is a Status from the API server", failure},
		{"is a Status from the API server", `{"type": "ERROR", "object": ` + failure + "}"},
		{"is a Table from the API server", `{"apiVersion": "meta.k8s.io/v1", "kind": "Table", "rows": []}`},
		{"ends before its kind", "apiVersion: v1\ndata:\n  a: Yg==\n"},
		{"metadata.name: is missing", "apiVersion: v1\nkind: Secret\n"},
		{"cannot be unpacked", "\x1f\x8b\x08\x00"},
		{"is a tar archive", gzipped(t, strings.Repeat("\x00", 257)+"ustar")},
	} {
		o := planJSON(example(t, "secret"), "-f", folderOf(t, map[string]string{"more.json": c.text}))
		assert.Equal(t, exitBadInput, o.status, c.want)
		assert.Contains(t, o.stderr, c.want)
		assert.Equal(t, []string{"azure-ingress-credentials APPLY Owner"}, o.decided(t), c.want)
	}
	o := planJSON(example(t, "secret"), "-f", filepath.Join(t.TempDir(), "gone.yaml"))
	assert.Equal(t, []string{"azure-ingress-credentials APPLY Owner"}, o.decided(t))
}

func TestOnePageOfAListLeavesTheNodesThatMayDependOnTheRestUndecided(t *testing.T) {
	const page = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: %sList\nmetadata: {continue: abc}\nitems: []\n"
	for kind, want := range map[string][]string{
		"Machine":    {"alder APPLY ReplacePool", "birch NONE InPlacePool"},
		"MachineSet": {"cedar WAIT MachineNotLinked"},
	} {
		o := planJSON(join(fmt.Sprintf(page, kind), example(t, "node")))
		assert.Equal(t, exitBadInput, o.status, kind)
		assert.Equal(t, want, o.decided(t), kind)
	}
	o := planJSON(join(fmt.Sprintf(page, "Cluster"), example(t, "node")))
	assert.Zero(t, o.status, "no decision reads that kind")
}

func TestWatchEventsGiveTheLastStateOfEachObject(t *testing.T) {
	const event = `{"type": %q, "object": {
		"apiVersion": "v1", "kind": "Node", "metadata": {"name": %q, "labels": {%s}}}}`
	events := fmt.Sprintf(event, "ADDED", "alder", "") +
		fmt.Sprintf(event, "ADDED", "birch", "") +
		fmt.Sprintf(event, "BOOKMARK", "", "") +
		fmt.Sprintf(event, "MODIFIED", "alder", `"state": "later"`) +
		fmt.Sprintf(event, "DELETED", "birch", "")
	_, management, _ := strings.Cut(example(t, "node"), "name: cedar\n---\n")

	o := planPath(folderOf(t, map[string]string{"events.json": events, "capi.yaml": management}))

	assert.Zero(t, o.status, o.stderr)
	assert.Equal(t, []string{"alder APPLY ReplacePool"}, o.decided(t))
	assert.Contains(t, o.stdout, `"state": "later"`)
}

func TestGzipIsReadAndWhatIsSkippedIsNamed(t *testing.T) {
	packed := gzipped(t, example(t, "node"))
	assert.Equal(t, exampleNodes, planJSON(packed).decided(t))

	o := planPath(folderOf(t, map[string]string{
		"nodes.yaml.gz": packed, "rest.tar.gz": packed, "kubelet.log.gz": packed, "secrets.yaml": "",
	}))
	assert.Zero(t, o.status)
	assert.Equal(t, exampleNodes, o.decided(t))
	assert.Contains(t, o.stderr, "rest.tar.gz: skipped, since it is packed")
	assert.Contains(t, o.stderr, "secrets.yaml: skipped, since it is empty")
	assert.NotContains(t, o.stderr, "kubelet.log")
}

func TestCopiesWithOneUIDAndTheSameFactsAreOneObject(t *testing.T) {
	o := planPath(dumpPath("gathered-twice"))
	assert.Zero(t, o.status, o.stderr)
	assert.Equal(t, []string{"n1 APPLY ReplacePool"}, o.decided(t))
	assert.Contains(t, o.stdout, `"resourceVersion": "131"`, "the later copy is the one that is printed")

	for name, edit := range map[string][]string{
		"another uid":   {"uid: uid-n1", "uid: other"},
		"another label": {"hostname: n1", "hostname: other"},
	} {
		o := planJSON(dumpText(t, "gathered-twice/image-a/nodes/n1.yaml", edit...), "-f", dumpPath("gathered-twice"))
		assert.Equal(t, exitBadInput, o.status, name)
		assert.Empty(t, o.decided(t), name)
	}
}

func TestEveryKindMayBeGatheredTwice(t *testing.T) {
	gathered := func(name, version string, edits ...string) string {
		fields := "uid: u, resourceVersion: '" + version + "'"
		return strings.NewReplacer(
			"\nmetadata:\n", "\nmetadata:\n  <<: {"+fields+"}\n",
			"\nmetadata: {", "\nmetadata: {"+fields+", ",
		).Replace(example(t, name, edits...))
	}
	for name, edit := range map[string][]string{
		"node":    {"pool: metal", "pool: other"},
		"release": {"4.22.1", "4.22.2"},
		"shoot":   {"cpu: 3757", "cpu: 0000"},
		"secret":  {"northeurope", "westeurope"},
	} {
		later := gathered(name, "2")
		require.NotEqual(t, later, gathered(name, "1"))
		o := planJSON(join(gathered(name, "1"), later))
		assert.Zero(t, o.status, o.stderr)
		assert.Equal(t, planJSON(later), o, name)
		assert.Equal(t, exitBadInput, planJSON(join(gathered(name, "1", edit...), later)).status, name)
	}
}

func TestOnlyTheNodesInTheGuestsFolderOfADumpAreTheGuests(t *testing.T) {
	o := planPath(dumpPath("hypershift-dump"))
	assert.Zero(t, o.status, o.stderr)
	assert.Equal(t, []string{"worker-0 APPLY ReplacePool"}, o.decided(t))
	assert.Contains(t, o.stderr, "skipped 1 Node of the management cluster")

	const namesake = "apiVersion: v1\nkind: Node\nmetadata: {name: worker-0}\n"
	folder := folderOf(t, map[string]string{
		"cluster-scoped-resources/core/nodes.yaml":                     namesake,
		"hostedcluster-other/cluster-scoped-resources/core/nodes.yaml": namesake,
	})
	require.NoError(t, os.CopyFS(folder, os.DirFS(dumpPath("hypershift-dump"))))
	o = planPath(folder, "--control-plane-namespace", "clusters-demo")
	assert.Zero(t, o.status, o.stderr)
	assert.Equal(t, []string{"worker-0 APPLY ReplacePool"}, o.decided(t))
	assert.Contains(t, o.stderr, "skipped 1 Node under hostedcluster-other/")

	o = planPath(folder)
	assert.Contains(t, o.stderr, "one of several guests; choose with --control-plane-namespace")
	assert.NotContains(t, o.stdout, "worker-0")
}

func TestAClaimWithoutItsClassFailsThePlan(t *testing.T) {
	o := planJSON(example(t, "release", "name: gpu}", "name: other}"))
	assert.Equal(t, exitBadInput, o.status)
	assert.Contains(t, o.stderr, "1 NodeClaim left undecided: the input has no usable OpenshiftEC2NodeClass other")
}

func TestTheJSONPlanIsLaidOutAsOneValue(t *testing.T) {
	for _, input := range []string{example(t, "sidecar"), join(example(t, "node"), example(t, "shoot"))} {
		printed := planJSON(input, "--explain").stdout
		var want bytes.Buffer
		require.NoError(t, json.Indent(&want, []byte(printed), "", "  "))
		assert.Equal(t, want.String(), printed)
	}
}

func TestAMisspeltKindIsNotTakenForAnAbsentObject(t *testing.T) {
	for _, kind := range []string{"secret", "SECRET", "Secret.", "Ｓecret"} {
		o := planJSON(example(t, "secret", "kind: Secret", "kind: "+kind))
		assert.Equal(t, exitBadInput, o.status, kind)
		assert.Contains(t, o.stderr, "its kind or apiVersion is misspelt; did you mean Secret?")
		assert.NotContains(t, o.stdout, "azure-ingress-credentials", kind)
	}
}

func TestInjectPassesOverNoPartOfADumpInSilence(t *testing.T) {
	const pod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "namespace": "b"},
		"spec": {"containers": [{"name": "app", "image": "app"}], "volumes": [{"name": "kubeconfig"}]}}`
	args := strings.Fields("inject -f - --kube-version 1.33 --platform AWS --token cloud " +
		"--image registry.example/cpo:4.22 --service-account kube-system/app")
	for name, input := range map[string]string{
		"gzip":          gzipped(t, pod),
		"a watch event": `{"type": "ADDED", "object": ` + pod + "}",
	} {
		o := run(input, args...)
		assert.Zero(t, o.status, o.stderr)
		assert.Contains(t, o.stdout, "cloud-token-minter", name)
	}

	page := run(`{"kind": "List", "metadata": {"continue": "abc"}, "items": [`+pod+"]}", args...)
	assert.Contains(t, page.stdout, "cloud-token-minter")
	assert.Contains(t, page.stderr, "is one page of a longer list")

	cut := run(join(pod+"\n", "apiVersion: v1\nitems:\n- kind: Pod\n"), args...)
	assert.Equal(t, exitBadInput, cut.status)
	assert.Contains(t, cut.stderr, "document 2: ends before its kind")
}
