// Package rmweb calls the HTTP port of the active ResourceManager.
package rmweb

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/httpd"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/keys"
	"github.com/bobbin/bobbin/internal/token"
)

// transport uses no proxy and follows no redirect, so a token goes only to the addresses that are configured.
var transport = &http.Transport{
	DialContext:           (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
	ResponseHeaderTimeout: 30 * time.Second,
	IdleConnTimeout:       10 * time.Second,
}

// Client calls the active ResourceManager as one user.
type Client struct {
	cfg *conf.Config
	// authorize returns the Authorization header of one request to a host.
	authorize func(ctx context.Context, host string) (string, error)
	err       error // why no request can be made
}

// AsUser returns a client that presents the user's token, or else its Kerberos ticket. If it has neither, each call says so.
func AsUser(cfg *conf.Config) Client {
	own, found, err := token.FindUser(cfg)
	switch {
	case !keys.NamesRM(cfg):
		err = errors.New("no ResourceManager is configured: pass --conf-dir, or set HADOOP_CONF_DIR")
	case err != nil:
	case found:
		return withBearer(cfg, own.Bearer())
	case !kerberos.Enabled(cfg):
		err = fmt.Errorf("this needs Bobbin's ResourceManager, and your token for it: set %s to the file that `bobbin token create` made", token.FileVariable)
	}
	login := kerberos.UserLogin(cfg)
	return Client{cfg: cfg, err: err, authorize: func(ctx context.Context, host string) (string, error) {
		proof, err := login.Negotiate(ctx, host)
		return "Negotiate " + base64.StdEncoding.EncodeToString(proof), err
	}}
}

func withBearer(cfg *conf.Config, bearer string) Client {
	return Client{cfg: cfg, authorize: func(context.Context, string) (string, error) { return "Bearer " + bearer, nil }}
}

// Get gets a path. A response that is no success is an error, whose status [httpd.StatusOf] gives.
func (c Client) Get(ctx context.Context, path string) (*http.Response, error) {
	return c.request(ctx, http.MethodGet, path)
}

// Post posts to a path whose answer is JSON, and returns the host:port that gave it.
func (c Client) Post(ctx context.Context, path string, answer any) (address string, err error) {
	response, err := c.request(ctx, http.MethodPost, path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(answer); err != nil {
		return "", fmt.Errorf("%s is not Bobbin's ResourceManager: %w", response.Request.URL.Host, err)
	}
	return response.Request.URL.Host, nil
}

// request tries each ResourceManager in turn.
func (c Client) request(ctx context.Context, method, path string) (*http.Response, error) {
	if c.err != nil {
		return nil, c.err
	}
	var failures []error
	for _, address := range candidates(c.cfg) {
		request, err := http.NewRequestWithContext(ctx, method, "http://"+address+path, nil)
		if err != nil {
			return nil, err
		}
		var response *http.Response
		authorization, err := c.authorize(ctx, request.URL.Hostname())
		if err == nil {
			request.Header.Set("Authorization", authorization)
			response, err = transport.RoundTrip(request)
		}
		if err == nil {
			if err = httpd.ReadError(response); err == nil {
				return response, nil
			}
			response.Body.Close()
			if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") { // as Apache's errors are
				err = fmt.Errorf("this needs Bobbin's ResourceManager, and %s is another: %w", address, err)
			}
			if response.StatusCode != http.StatusTemporaryRedirect && response.StatusCode != http.StatusServiceUnavailable {
				return nil, err
			}
		}
		failures = append(failures, fmt.Errorf("the ResourceManager at %s (%s): %w", address, keys.RMWebAddress.Name, err))
	}
	return nil, errors.Join(failures...)
}

// Authenticate says whose a user's token is, for a daemon that cannot know: only the active ResourceManager knows what has been revoked.
func Authenticate(ctx context.Context, cfg *conf.Config, secret token.Secret, bearer string) (caller httpd.Caller, err error) {
	if _, err := token.VerifyBearer(secret, bearer); err != nil { // so a stranger causes no call
		return caller, err
	}
	response, err := withBearer(cfg, bearer).Get(ctx, "/api/caller")
	if err != nil && httpd.StatusOf(err) != http.StatusUnauthorized {
		err = httpd.Errorf(http.StatusServiceUnavailable, "cannot have the token checked: %v", err)
	}
	if err != nil {
		return caller, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&caller)
	return caller, err
}

// candidates gives an address that names no host that of the same ResourceManager's port for clients.
func candidates(cfg *conf.Config) []string {
	addresses, forClients := keys.RMAddresses(cfg, keys.RMWebAddress), keys.RMAddresses(cfg, keys.RMAddress)
	for i, address := range addresses {
		if host, port, err := net.SplitHostPort(address); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
			host, _, _ = net.SplitHostPort(forClients[i])
			addresses[i] = net.JoinHostPort(host, port)
		}
	}
	return addresses
}
