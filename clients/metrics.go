package clients

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/operator-verdict/verdict/clients/internal/metrics"
)

// RegisterMetrics adds the clients' metrics to a registry. It is for a process without
// a controller-runtime manager: a manager serves them without being asked.
func RegisterMetrics(registry prometheus.Registerer) error {
	for _, collector := range metrics.All() {
		err := registry.Register(collector)
		if err != nil && !errors.As(err, &prometheus.AlreadyRegisteredError{}) {
			return err
		}
	}
	return nil
}
