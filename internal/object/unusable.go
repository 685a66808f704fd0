package object

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Unusable is an object that exists but cannot be trusted, such as one of which a dump has two
// different copies. Whoever wraps it reports it. A client leaves undecided what may depend on it.
type Unusable struct{ *unstructured.Unstructured }
