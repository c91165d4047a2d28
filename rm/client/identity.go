package client

import (
	"context"

	"github.com/bobbin/bobbin/internal/ipc"
)

// User returns who the client's applications run as: the owner of its token or of its Kerberos ticket, if it has one.
func (c *Client) User() string { return c.user }

// IsBobbin reports whether the ResourceManager is Bobbin's, rather than Apache's.
func (c *Client) IsBobbin(ctx context.Context) (bool, error) {
	// Only Bobbin's serves this call, and no application has the zero id.
	_, err := c.awaitReports(ctx, ApplicationID{})()
	switch {
	case ipc.IsUnserved(err):
		return false, nil
	case IsNotFound(err):
		return true, nil
	}
	return false, err
}
