package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mr "github.com/bobbin/bobbin/mapreduce"
)

func TestKeepsEveryLine(t *testing.T) {
	outcome, err := job.Try(t.Context(), mr.Trial{Inputs: []string{"pear\nApple\n\npear\nfig\ttree\r\nfig"}})
	require.NoError(t, err)
	assert.Equal(t, "\nApple\nfig\nfig\ttree\npear\npear\n", outcome.Text())
}
