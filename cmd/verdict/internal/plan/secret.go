package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/operator-verdict/verdict/cmd/verdict/internal/decisions"
	"github.com/operator-verdict/verdict/internal/hypershift"
	"github.com/operator-verdict/verdict/internal/object"
)

const redacted = "REDACTED"

func isSecret(o client.Object) bool { return object.Kind(o) == "Secret" }

// printableSecret builds what may be printed of a decided Secret. It copies only what it names, since
// any other field or annotation may hold a value in a form that no search would find.
func printableSecret(secret object.Fields, row decisions.Row) object.Fields {
	printed := scalars(secret, "apiVersion", "kind", "type")
	printed["metadata"] = printableMetadata(object.At(secret, "metadata"), row.Hosted)
	for _, section := range []string{"data", "stringData"} {
		for key, value := range object.At(secret, section) {
			// A value in data that stringData overrides is not the decided one.
			_, overridden := object.At(secret, "stringData")[key]
			if !slices.Contains(row.DecidedKeys, key) || section == "data" && overridden {
				value = redacted
			}
			object.Make(printed, section)[key] = value
		}
	}
	return printed
}

func printableMetadata(metadata object.Fields, hosted client.ObjectKey) object.Fields {
	printed := scalars(metadata, "name", "namespace")
	if labels := object.At(metadata, "labels"); len(labels) > 0 {
		printed["labels"] = maps.Clone(labels)
	}
	var owners []object.Fields
	for _, owner := range object.Items(metadata, "ownerReferences") {
		owners = append(owners, scalars(owner, "apiVersion", "kind", "name", "uid", "controller", "blockOwnerDeletion"))
	}
	if len(owners) > 0 {
		printed["ownerReferences"] = object.List(owners)
	}
	for key, value := range object.At(metadata, "annotations") {
		if key != hypershift.HostedClusterAnnotation || value != hosted.String() {
			value = redacted
		}
		object.Make(printed, "annotations")[key] = value
	}
	return printed
}

// scalars copies the strings and booleans under some keys.
func scalars(fields object.Fields, keys ...string) object.Fields {
	copied := object.Fields{}
	for _, key := range keys {
		switch value := fields[key].(type) {
		case string, bool:
			copied[key] = value
		}
	}
	return copied
}

// secretDiff compares the real values, of which object.Diff shows none, and only the metadata that may be printed.
func secretDiff(row decisions.Row) []string {
	forDiff := func(secret client.Object) client.Object {
		if secret == nil {
			return nil
		}
		fields, _ := object.Copy(secret) // A plan's objects are unstructured, and those always copy.
		fields["metadata"] = printableMetadata(object.At(fields, "metadata"), row.Hosted)
		return &unstructured.Unstructured{Object: fields}
	}
	return object.Diff(forDiff(row.Before), forDiff(row.After))
}
