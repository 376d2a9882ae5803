package agentapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/unixhttp"
)

const (
	// StatusPath is the route that returns a [Status].
	StatusPath = "/v1/status"
	// QuitPath is the route that ends a private agent. The host agent does not have it.
	QuitPath = "/quit"
)

// path returns the URL of an action on the job, such as "/stop". The query may be nil.
func (n Name) path(action string, query url.Values) string {
	if query == nil {
		query = url.Values{}
	}
	if n.User != nil {
		query.Set("user", strconv.FormatUint(uint64(*n.User), 10))
	}
	if n.Container != "" {
		query.Set("container", n.Container)
	}
	return "/v1/jobs/" + url.PathEscape(n.ID) + action + "?" + query.Encode()
}

// Start opens a job.
func (c *Client) Start(ctx context.Context, start StartRequest) (job Job, err error) {
	err = c.call(ctx, callTimeout, post("/v1/jobs", start), &job)
	return job, err
}

// Discard removes a job whose command could not be started.
func (c *Client) Discard(ctx context.Context, name Name) error {
	return c.call(ctx, callTimeout, unixhttp.Request{Method: http.MethodDelete, Path: name.path("", nil)}, nil)
}

// Settle waits until no member of the job would be a leak, or until the grace is over.
func (c *Client) Settle(ctx context.Context, name Name, stop StopRequest) error {
	return c.call(ctx, stop.Grace.Duration()+callTimeout, post(name.path("/settle", nil), stop), nil)
}

// Stopped is the result of [Client.Stop].
type Stopped struct {
	*report.Report
	// Name still refers to this job after its ID is used again.
	Name Name
	// NotStored says why the agent could not store the report. It is empty if the agent could.
	NotStored string
	// JustClosed is true if the job was open until this call.
	JustClosed bool
}

// Stop waits as Settle does, and then closes the job. For a finished job it returns the stored report.
func (c *Client) Stop(ctx context.Context, name Name, stop StopRequest) (stopped Stopped, err error) {
	req := post(name.path("/stop", nil), stop)
	err = c.send(ctx, stop.Grace.Duration()+reportTimeout, req, func(response *http.Response) (err error) {
		header := response.Header
		stopped.NotStored = header.Get(NotStoredHeader)
		stopped.JustClosed = header.Get(JustClosedHeader) != ""
		stopped.Name = Name{User: new(uint32), Container: header.Get(NamespaceHeader)}
		if _, err := fmt.Sscanf(header.Get(JobHeader), jobHeaderFormat, stopped.Name.User, &stopped.Name.ID); err != nil {
			return fmt.Errorf("its header %s: %w", JobHeader, err)
		}
		stopped.Report, err = readReport(response)
		return err
	})
	return stopped, err
}

// Show returns the report so far of an open job, or the stored report of a finished one.
func (c *Client) Show(ctx context.Context, name Name) (*report.Report, error) {
	return c.getReport(ctx, name.path("", nil))
}

// ShowBrief is like Show, but cheaper for an open job: it lists few finished processes, and no ports or waits.
func (c *Client) ShowBrief(ctx context.Context, name Name) (*report.Report, error) {
	return c.getReport(ctx, name.path("", url.Values{"brief": {"true"}}))
}

// These are the limits on how long the agent watches a job, and on how long a caller may give it to answer.
const (
	MaxWatch  = 5 * time.Second
	MaxWithin = time.Minute
)

// Look is like ShowBrief, and adds what the live members do. The agent first watches their CPU time for the given
// time. It tries to answer before ctx ends, with what it has read by then.
func (c *Client) Look(ctx context.Context, name Name, watch time.Duration) (*report.Report, error) {
	millis := func(d time.Duration) []string { return []string{strconv.FormatInt(max(d, 0).Milliseconds(), 10)} }
	query := url.Values{"brief": {"true"}, "watch_ms": millis(watch)}
	if deadline, ok := ctx.Deadline(); ok {
		query["within_ms"] = millis(min(time.Until(deadline), MaxWithin))
	}
	return c.getReport(ctx, name.path("", query))
}

func (c *Client) getReport(ctx context.Context, path string) (r *report.Report, err error) {
	err = c.send(ctx, reportTimeout, get(path), func(response *http.Response) (err error) {
		r, err = readReport(response)
		return err
	})
	return r, err
}

func readReport(response *http.Response) (*report.Report, error) {
	r, err := report.Read(response.Body)
	if err != nil {
		return nil, fmt.Errorf("its report: %w", err)
	}
	return r, nil
}

// AwaitMemory waits until an open job holds at least the given number of bytes, and returns what it holds then.
// It has no timeout but that of ctx, even if the agent is frozen.
func (c *Client) AwaitMemory(ctx context.Context, name Name, bytes uint64) (uint64, error) {
	return c.getMemory(ctx, name, "/memory", bytes)
}

// ConfirmMemory returns what an open job certainly holds now. The agent may stop measuring once that is enough.
func (c *Client) ConfirmMemory(ctx context.Context, name Name, enough uint64) (uint64, error) {
	return c.getMemory(ctx, name, "/memory/lower", enough)
}

func (c *Client) getMemory(ctx context.Context, name Name, action string, level uint64) (uint64, error) {
	var memory Memory
	query := url.Values{"at_least": {strconv.FormatUint(level, 10)}}
	err := c.call(ctx, noTimeout, get(name.path(action, query)), &memory)
	return memory.Bytes, err
}

// List returns the caller's jobs. Root gets everyone's.
func (c *Client) List(ctx context.Context) (list JobList, err error) {
	err = c.call(ctx, callTimeout, get("/v1/jobs"), &list)
	return list, err
}

// Survivors returns the processes that began in a job and still run. The job may be finished.
func (c *Client) Survivors(ctx context.Context, name Name, keep []string) (list SurvivorList, err error) {
	err = c.call(ctx, callTimeout, get(name.path("/survivors", url.Values{"keep": keep})), &list)
	return list, err
}

// Lineage returns the origin of every live process that the caller may see.
func (c *Client) Lineage(ctx context.Context) (*Lineage, error) {
	lineage := new(Lineage)
	if err := c.call(ctx, callTimeout, get("/v1/processes"), lineage); err != nil {
		return nil, err
	}
	return lineage, nil
}

// Quit ends a private agent.
func (c *Client) Quit(ctx context.Context) error {
	return c.call(ctx, pingTimeout, post(QuitPath, nil), nil)
}
