package hdfsclient

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/token"
)

func TestOnlyTheConfigurationNamesNameNodes(t *testing.T) {
	for _, c := range []struct{ settings, known, unknown string }{
		{"fs.defaultFS=file:///", "", "127.0.0.1:8020 :8020"},
		{"fs.defaultFS=hdfs://127.0.0.1:9000", "127.0.0.1:9000", "127.0.0.1:8020 127.0.0.2:9000 localhost:9000 127.0.0.1"},
		{"fs.defaultFS=hdfs://LocalHost", "localhost:8020 127.0.0.1:8020", "localhost:9000"},
		{"fs.defaultFS=hdfs://127.0.0.1:9000 dfs.namenode.rpc-address.second=localhost:9001", "127.0.0.1:9000 127.0.0.1:9001", "127.0.0.1:9002"},
		// A name service is no host, even if there is one of that name.
		{"fs.defaultFS=hdfs://localhost dfs.namenode.rpc-address.localhost=127.0.0.2:9000", "127.0.0.2:9000", "localhost:8020 127.0.0.1:8020"},
		{
			"fs.defaultFS=hdfs://localhost dfs.ha.namenodes.localhost=a,b dfs.namenode.rpc-address.localhost.a=127.0.0.2:9000 dfs.namenode.rpc-address.localhost.b=127.0.0.3:9000",
			"ha-hdfs:localhost 127.0.0.2:9000 127.0.0.3:9000", "127.0.0.1:8020",
		},
	} {
		cfg := conf.New()
		for setting := range strings.FieldsSeq(c.settings) {
			name, value, _ := strings.Cut(setting, "=")
			cfg.Set(name, value, "the test")
		}
		client := New(cfg, Options{})
		knows := func(service string) bool {
			_, configured, _ := client.issuerOf(t.Context(), token.Token{Service: service})
			return configured
		}
		for service := range strings.FieldsSeq(c.known) {
			assert.True(t, knows(service), "%s with %s", service, c.settings)
		}
		for service := range strings.FieldsSeq(c.unknown) {
			assert.False(t, knows(service), "%s with %s", service, c.settings)
		}
	}
}
