package api

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/owner"
)

// metrics are one server's own, since many can share a process. Their labels
// come from the code, never from a request.
type metrics struct {
	node     *node.Node
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func newMetrics(n *node.Node) *metrics {
	return &metrics{
		node: n,
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "witan_http_requests_total", Help: "Requests answered, by route and status.",
		}, []string{"route", "code"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "witan_http_request_duration_seconds", Help: "Time to answer a request, by route.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 4, 9),
		}, []string{"route"}),
	}
}

func (m *metrics) handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		registry := prometheus.NewRegistry()
		registry.MustRegister(m.requests, m.seconds, prometheus.CollectorFunc(m.collectStatus),
			collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
}

// status is read as the owner whoever scrapes it, since only its counts are served.
func (m *metrics) status() (owner.Status, error) {
	o, err := owner.As(m.node, decide.Owner)
	if err != nil {
		return owner.Status{}, err
	}
	return o.Status()
}

func (m *metrics) collectStatus(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value int) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("witan_"+name, help, nil, nil), prometheus.GaugeValue, float64(value))
	}
	one := map[bool]int{true: 1}
	status, err := m.status()
	gauge("store_ok", "Whether the store can be read and written.", one[err == nil])
	gauge("members", "Members of the community.", status.Members)
	gauge("members_connected", "Members with a connection to this peer.", status.Connected)
	gauge("records", "Signed records held.", status.Records)
	gauge("waiting", "Gate requests and claims that wait for the owner.", status.Waiting)
	gauge("warnings", "Warnings that peer status shows.", len(status.Warnings))
	gauge("shadow_mode", "Whether the gate only records what it would have stopped.", one[status.Shadow])
}

// observe counts and logs a request by its route's pattern: the path and the
// query may hold content.
func (s *Server) observe(w http.ResponseWriter, r *http.Request) {
	began, recorded := time.Now(), &statusRecorder{w, http.StatusOK}
	s.route(recorded, r)
	route, took := cmp.Or(r.Pattern, "unknown"), time.Since(began)
	s.metrics.requests.WithLabelValues(route, strconv.Itoa(recorded.status)).Inc()
	s.metrics.seconds.WithLabelValues(route).Observe(took.Seconds())
	s.node.Log.Debug("request", "route", route, "status", recorded.status, "took", took)
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (w *statusRecorder) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *statusRecorder) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// Flush is for handlers that look for an http.Flusher.
func (w *statusRecorder) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }
