package server

import (
	"sync"
	"time"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/operator-verdict/verdict/internal/build"
	"github.com/operator-verdict/verdict/internal/contract"
	"github.com/operator-verdict/verdict/policy"
)

// metrics has no label whose value a caller chooses.
type metrics struct {
	registry *prometheus.Registry
	grpc     *grpcprom.ServerMetrics

	decisions, shed                                         *prometheus.CounterVec
	panics, logDropped, policyLoadFailures, tlsLoadFailures prometheus.Counter
	policyLoadOK                                            prometheus.Gauge
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	with := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	m := &metrics{
		registry: registry,
		grpc: grpcprom.NewServerMetrics(grpcprom.WithServerHandlingTimeHistogram(
			grpcprom.WithHistogramBuckets(prometheus.ExponentialBuckets(25e-6, 4, 9)))),
		decisions: with.NewCounterVec(prometheus.CounterOpts{Name: "verdict_decisions_total", Help: "Decisions given, one for each subject."},
			[]string{"decision", "action", "reason"}),
		shed: with.NewCounterVec(prometheus.CounterOpts{Name: "verdict_shed_total", Help: "Calls refused at a limit on load."},
			[]string{"limit"}),
		panics:             counter("verdict_panics_total", "Calls that panicked."),
		logDropped:         counter("verdict_decision_log_dropped_total", "Lines that did not reach the decision log."),
		policyLoadFailures: counter("verdict_policy_load_failures_total", "Changes to the policy file that were refused."),
		tlsLoadFailures:    counter("verdict_tls_load_failures_total", "Changes to a certificate, key or CA file that were refused."),
		policyLoadOK:       with.NewGauge(prometheus.GaugeOpts{Name: "verdict_policy_load_ok", Help: "1 if the policy file is in use, 0 if an earlier one still serves."}),
	}
	m.policyLoadOK.Set(1)
	with.NewGauge(prometheus.GaugeOpts{Name: "verdict_build_info", Help: "The build that is running.", ConstLabels: prometheus.Labels{"version": build.Version()}}).Set(1)
	registry.MustRegister(m.grpc, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// followPolicy reads the policy at each scrape, so that none sees two revisions or no revision.
func (m *metrics) followPolicy(engine *policy.Engine) {
	info := prometheus.NewDesc("verdict_policy_info", "The revision of the policy in use.", []string{"revision"}, nil)
	serial := prometheus.NewDesc("verdict_policy_serial", "The serial of the policy in use.", nil, nil)
	m.registry.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		p := engine.Policy()
		out <- prometheus.MustNewConstMetric(info, prometheus.GaugeValue, 1, p.Revision())
		out <- prometheus.MustNewConstMetric(serial, prometheus.GaugeValue, float64(p.Serial()))
	}))
}

func (m *metrics) followExpiry(certificate string, notAfter func() time.Time) {
	promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{
		Name: "verdict_certificate_expiry_timestamp_seconds", Help: "When the certificate in use expires. For a CA bundle, its last one.",
		ConstLabels: prometheus.Labels{"certificate": certificate},
	}, func() float64 { return float64(notAfter().Unix()) })
}

// decisionCounter counts one method's decisions. It keeps each series at hand,
// since one call can hold thousands.
type decisionCounter struct {
	method *contract.Method
	vector *prometheus.CounterVec

	mu     sync.Mutex
	series map[outcome]prometheus.Counter
}

type outcome struct {
	action int32
	reason string
}

func (m *metrics) decisionCounter(method *contract.Method) *decisionCounter {
	return &decisionCounter{method: method, vector: m.decisions, series: map[outcome]prometheus.Counter{}}
}

func (c *decisionCounter) count(response contract.Response) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for part := range c.method.Parts(response) {
		d := part.GetDecision()
		key := outcome{int32(d.GetAction()), d.GetReason()}
		series, ok := c.series[key]
		if !ok {
			series = c.vector.WithLabelValues(c.method.Decision, contract.ActionName(d.GetAction()), d.GetReason())
			c.series[key] = series
		}
		series.Inc()
	}
}
