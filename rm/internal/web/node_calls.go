package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/ids"
	"github.com/bobbin/bobbin/internal/logs"
	"github.com/bobbin/bobbin/internal/token"
	"github.com/bobbin/bobbin/rm/internal/core"
)

const (
	parallelNodes = 32
	nodeTimeout   = 10 * time.Second
)

// toNodes ignores the environment's proxy, as every other call between daemons does.
var toNodes = &http.Client{Timeout: nodeTimeout, Transport: &http.Transport{IdleConnTimeout: 10 * time.Second}}

// nodeCaller calls nodes' HTTP ports for a user, each with a token that is good on that node alone, and for one application or none.
type nodeCaller struct {
	secret token.Secret
	user   string
	app    ids.Application
}

// call is request for an answer that is JSON.
func (c nodeCaller) call(ctx context.Context, node core.NodeReport, path string, body, answer any) error {
	response, err := c.request(ctx, node, path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(answer)
}

func (c nodeCaller) readLog(ctx context.Context, node core.NodeReport, q logs.Request) (logs.Chunk, error) {
	response, err := c.request(ctx, node, q.Path(), nil)
	if err != nil {
		return logs.Chunk{}, err
	}
	defer response.Body.Close()
	return logs.ChunkOf(response)
}

// request gets a path, or posts to it if there is a body. A response that is no success is an error.
func (c nodeCaller) request(ctx context.Context, node core.NodeReport, path string, body any) (*http.Response, error) {
	if node.State == core.NodeLost {
		return nil, httpd.Errorf(http.StatusBadGateway, "the node %v is lost", node.ID)
	}
	method, content := http.MethodGet, new(bytes.Buffer)
	if body != nil {
		method = http.MethodPost
		if err := json.NewEncoder(content).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://"+node.HTTPAddress+path, content)
	if err != nil {
		return nil, err
	}
	claims := token.NM{Attempt: ids.AppAttempt{App: c.app}, Node: node.ID.String(), User: c.user}
	request.Header.Set("Authorization", "Bearer "+c.secret.Issue(claims).Bearer())
	response, err := toNodes.Do(request)
	if err != nil {
		return nil, httpd.Errorf(http.StatusBadGateway, "the node %v does not answer at %s: %w", node.ID, node.HTTPAddress, errors.Unwrap(err))
	}
	if err = httpd.ReadError(response); err == nil {
		return response, nil
	}
	response.Body.Close()
	if response.StatusCode != http.StatusNotFound { // its status is not about the user's own token
		err = httpd.Errorf(http.StatusBadGateway, "the node %v: %v", node.ID, err)
	}
	return nil, err
}

// eachNode visits nodes, several at a time.
func eachNode(nodes []core.NodeReport, visit func(int, core.NodeReport)) {
	var group errgroup.Group
	group.SetLimit(parallelNodes)
	for i, node := range nodes {
		group.Go(func() error {
			visit(i, node)
			return nil
		})
	}
	_ = group.Wait()
}
