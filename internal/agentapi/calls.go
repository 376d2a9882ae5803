package agentapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/brood/brood/internal/report"
)

// QuitPath ends a private agent. The host agent does not have it.
const QuitPath = "/quit"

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
	err = c.call(ctx, request{http.MethodPost, "/v1/jobs", start, answerLimit}, &job)
	return job, err
}

// Discard forgets a launched job whose root could not be started.
func (c *Client) Discard(ctx context.Context, name Name) error {
	return c.call(ctx, request{http.MethodDelete, name.path("", nil), nil, answerLimit}, nil)
}

// Settle waits out the grace, and no longer than the job's members need.
func (c *Client) Settle(ctx context.Context, name Name, stop StopRequest) error {
	return c.call(ctx, request{http.MethodPost, name.path("/settle", nil), stop, stop.Grace.Duration() + answerLimit}, nil)
}

// Stopped is a job's final report.
type Stopped struct {
	*report.Report
	// Name means this job even when its ID is used again.
	Name Name
	// NotStored, unless empty, says why the agent could not keep it.
	NotStored string
	// JustClosed says that the job was open until this call.
	JustClosed bool
}

// Stop settles and closes a job. For a finished one it returns the stored report.
func (c *Client) Stop(ctx context.Context, name Name, stop StopRequest) (Stopped, error) {
	return c.report(ctx, name, request{http.MethodPost, name.path("/stop", nil), stop, stop.Grace.Duration() + reportLimit})
}

// Show returns an open job as it stands, or a finished one's stored report.
func (c *Client) Show(ctx context.Context, name Name) (*report.Report, error) {
	shown, err := c.report(ctx, name, request{http.MethodGet, name.path("", nil), nil, reportLimit})
	return shown.Report, err
}

// Brief is Show with few finished processes.
func (c *Client) Brief(ctx context.Context, name Name) (*report.Report, error) {
	shown, err := c.report(ctx, name, request{http.MethodGet, name.path("", url.Values{"brief": {"true"}}), nil, reportLimit})
	return shown.Report, err
}

// AwaitMemory returns an open job's memory once that is at least so many bytes.
// It waits for as long as ctx allows.
func (c *Client) AwaitMemory(ctx context.Context, name Name, bytes uint64) (uint64, error) {
	var now Memory
	err := c.call(ctx, request{http.MethodGet, name.path("/memory", url.Values{"at_least": {strconv.FormatUint(bytes, 10)}}), nil, noLimit}, &now)
	return now.Bytes, err
}

func (c *Client) report(ctx context.Context, name Name, req request) (result Stopped, err error) {
	err = c.exchange(ctx, req, func(answer *http.Response) (err error) {
		result.Name, result.NotStored = name, answer.Header.Get(NotStoredHeader)
		result.JustClosed = answer.Header.Get(JustClosedHeader) != ""
		if exact, ok := nameInHeader(answer.Header.Get(JobHeader)); ok {
			result.Name, result.Name.Container = exact, answer.Header.Get(NamespaceHeader)
		}
		if result.Report, err = report.Read(answer.Body); err != nil {
			return fmt.Errorf("its report: %w", err)
		}
		return nil
	})
	return result, err
}

// List returns the caller's jobs, and for root everyone's.
func (c *Client) List(ctx context.Context) (list JobList, err error) {
	err = c.call(ctx, request{http.MethodGet, "/v1/jobs", nil, answerLimit}, &list)
	return list, err
}

// Survivors returns the members that began in a job and run now. The job may be finished.
func (c *Client) Survivors(ctx context.Context, name Name, keep []string) (list SurvivorList, err error) {
	err = c.call(ctx, request{http.MethodGet, name.path("/survivors", url.Values{"keep": keep}), nil, answerLimit}, &list)
	return list, err
}

// Lineage returns the origin of every live process that the caller may see.
func (c *Client) Lineage(ctx context.Context) (*Lineage, error) {
	lineage := new(Lineage)
	if err := c.call(ctx, request{http.MethodGet, "/v1/processes", nil, answerLimit}, lineage); err != nil {
		return nil, err
	}
	return lineage, nil
}

// Quit ends a private agent.
func (c *Client) Quit(ctx context.Context) error {
	return c.call(ctx, request{http.MethodPost, QuitPath, nil, greetingLimit}, nil)
}
