// Package metrics writes Prometheus's text format.
package metrics

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Exposition gathers samples by metric, since the format wants each metric's lines together.
type Exposition struct {
	Prefix string   // Of every name.
	Labels []string // Of the samples that are added next.

	order []string
	lines map[string][]string
}

// Add adds a sample of a counter if the name ends in _total, and otherwise of a gauge.
func (e *Exposition) Add(name, help string, value float64, labels ...string) {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	e.declare(name, help, kind)
	e.sample(name, "", value, labels...)
}

// AddHistogram adds a histogram. counts has the observations up to each bound and above the one before, and then those above all.
func (e *Exposition) AddHistogram(name, help string, bounds []float64, counts []int64, sum float64) {
	e.declare(name, help, "histogram")
	var total int64
	for i, count := range counts {
		bound := "+Inf"
		if total += count; i < len(bounds) {
			bound = number(bounds[i])
		}
		e.sample(name, "_bucket", float64(total), Label("le", bound))
	}
	e.sample(name, "_sum", sum)
	e.sample(name, "_count", float64(total))
}

func (e *Exposition) declare(name, help, kind string) {
	if e.lines == nil {
		e.lines = map[string][]string{}
	}
	if e.lines[name] == nil {
		e.order = append(e.order, name)
		e.lines[name] = []string{fmt.Sprintf("# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n", e.Prefix+name, help, kind)}
	}
}

func (e *Exposition) sample(name, suffix string, value float64, labels ...string) {
	if labels = slices.Concat(e.Labels, labels); len(labels) > 0 {
		suffix += "{" + strings.Join(labels, ",") + "}"
	}
	e.lines[name] = append(e.lines[name], e.Prefix+name+suffix+" "+number(value)+"\n")
}

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// Send answers a request with the samples.
func (e *Exposition) Send(out http.ResponseWriter) {
	out.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, name := range e.order {
		_, _ = io.WriteString(out, strings.Join(e.lines[name], ""))
	}
}

// Label spells a label, whatever its value holds.
func Label(name, value string) string {
	return name + `="` + labelEscapes.Replace(strings.ToValidUTF8(value, "\uFFFD")) + `"`
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
