// Package inject puts the token minter into the workloads of a manifest.
package inject

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc"

	"github.com/operator-verdict/verdict/clients/sidecar"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/manifest"
	"github.com/operator-verdict/verdict/cmd/verdict/internal/terminal"
	verdictv1 "github.com/operator-verdict/verdict/gen/verdict/v1"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/internal/fault"
	"github.com/operator-verdict/verdict/internal/kinds"
	"github.com/operator-verdict/verdict/internal/object"
)

// Command says which manifest to read, who decides and how to print.
type Command struct {
	terminal.Streams
	Conn          grpc.ClientConnInterface
	File          string
	Facts         sidecar.Facts
	JSON, Explain bool
}

// Run prints the manifest with the minter in it. If any workload is refused, it prints nothing.
func (c Command) Run(ctx context.Context) error {
	file, err := manifest.Open(c.File, c.In)
	if err != nil {
		return terminal.BadInput(err)
	}
	if c.Explain {
		c.Conn = contract.Explained(c.Conn)
	}
	if err := c.injectAll(ctx, file); err != nil {
		return err
	}
	encode := file.YAML
	if c.JSON {
		encode = file.JSON
	}
	text, err := encode()
	if err == nil {
		_, err = c.Out.Write(text)
	}
	return err
}

// injectAll goes on after a refusal, so that one run names them all.
func (c Command) injectAll(ctx context.Context, file *manifest.File) error {
	var refusals []error
	var notes []string
	isOther := func(o manifest.Object) bool { return !kinds.IsWorkload(o.Unstructured) }
	workloads := slices.DeleteFunc(slices.Clone(file.Objects()), isOther)
	if len(workloads) == 0 {
		notes = append(notes, "nothing to inject into: the input has no Pod and no workload with a pod template")
	}
	for _, o := range workloads {
		change, err := sidecar.Decide(ctx, c.Conn, o.Unstructured, c.Facts)
		var about *object.Error
		if errors.As(err, &about) {
			renamed := fault.Rename(about.Err, flagNames(o.GetKind()))
			refusals = append(refusals, fmt.Errorf("%s: %w", o.Where(), renamed))
			continue
		} else if err != nil {
			return err
		}
		d := change.Decision
		if c.Explain {
			c.explain(d)
		}
		switch d.GetAction() {
		case verdictv1.Action_ACTION_APPLY:
		case verdictv1.Action_ACTION_NONE:
			notes = append(notes, fmt.Sprintf("%s is left as it is: %s", terminal.SubjectOf(d), d.GetMessage()))
		default:
			refusals = append(refusals, fmt.Errorf("%s: %s: %s", o.Where(), d.GetReason(), d.GetMessage()))
		}
		if change.After != nil {
			object.Overwrite(o.Unstructured, change.After)
		}
	}
	if len(refusals) > 0 {
		return errors.Join(refusals...)
	}
	c.Say(notes)
	return nil
}

func (c Command) explain(d *verdictv1.Decision) {
	c.Sayf("%s: %s %s: %s", terminal.SubjectOf(d), contract.ActionName(d.GetAction()), d.GetReason(), d.GetMessage())
	for _, line := range terminal.Trace(d) {
		fmt.Fprintln(c.Err, "    "+line)
	}
}

// flagNames turns a request's fields into the flags and manifest fields that filled them.
func flagNames(kind string) *strings.Replacer {
	return strings.NewReplacer(
		"kube_version", "--kube-version", "kubelet_versions", "--kubelet-version", "issuer_url", "--issuer-url",
		"kubeconfig_volume", "--kubeconfig-volume", "image", "--image", "tokens", "--token",
		"service_account.namespace", "--service-account", "service_account.name", "--service-account",
		"workload.namespace", "metadata.namespace",
		"workload.containers", strings.Join(kinds.PodSpecPath(kind), ".")+".containers",
	)
}
