// Package logging finds the logger of the process that the clients run in.
package logging

import (
	"context"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

// From returns the context's logger, which controller-runtime sets for each reconcile.
// Without one it returns klog's, which every program that uses client-go has.
func From(ctx context.Context) logr.Logger {
	logger, err := logr.FromContext(ctx)
	if err != nil {
		return klog.Background().WithName("verdict")
	}
	return logger
}
