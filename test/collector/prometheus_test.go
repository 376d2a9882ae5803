package collector_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// ask calls Prometheus's API, and decodes the answer's data.
func ask[T any](t *testing.T, path string, parameters url.Values) T {
	t.Helper()
	response, err := http.Get(prometheusURL + "/api/v1/" + path + "?" + parameters.Encode())
	must(t, err)
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  T
	}
	must(t, json.NewDecoder(response.Body).Decode(&answer))
	if answer.Error != "" {
		t.Fatalf("%v: %s", parameters, answer.Error)
	}
	return answer.Data
}

type queryResult struct {
	Result []struct {
		Metric map[string]string
		Value  point
		Values []point
	}
}

// point is a time, and a number as a string.
type point [2]any

func (p point) number(t *testing.T) float64 {
	number, err := strconv.ParseFloat(p[1].(string), 64)
	must(t, err)
	return number
}

var legendField = regexp.MustCompile(`\{\{\w+\}\}`)

// nameSeries fills in a legend as Grafana does.
func nameSeries(legend string, labels map[string]string) string {
	return legendField.ReplaceAllStringFunc(legend, func(field string) string { return labels[strings.Trim(field, "{}")] })
}

// query returns the value of each series at a moment, under its name in the legend.
func query(t *testing.T, expr, legend string, at time.Time) map[string]float64 {
	t.Helper()
	values := map[string]float64{}
	parameters := url.Values{"query": {expr}, "time": {at.Format(time.RFC3339Nano)}}
	for _, series := range ask[queryResult](t, "query", parameters).Result {
		values[nameSeries(legend, series.Metric)] += series.Value.number(t)
	}
	return values
}

// queryRange returns the points of the hour from start, under names such as "shop e2e @20" for the 20th minute.
func queryRange(t *testing.T, expr, legend string, start time.Time, step string) map[string]float64 {
	t.Helper()
	values := map[string]float64{}
	parameters := url.Values{
		"query": {expr}, "start": {fmt.Sprint(start.Unix())}, "end": {fmt.Sprint(start.Unix() + 3600)}, "step": {step},
	}
	for _, series := range ask[queryResult](t, "query_range", parameters).Result {
		for _, p := range series.Values {
			minute := (int64(p[0].(float64)) - start.Unix()) / 60
			values[fmt.Sprintf("%s @%d", nameSeries(legend, series.Metric), minute)] += p.number(t)
		}
	}
	return values
}
