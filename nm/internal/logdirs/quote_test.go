package logdirs

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAJavaMastersLastErrorIsQuotedWithItsCauses(t *testing.T) {
	const log = `2027-01-02 14:37:20,001 ERROR [main] a.Earlier: passing trouble
2027-01-02 14:37:21,002 ERROR [main] a.MRAppMaster: Error starting MRAppMaster
a.YarnRuntimeException: no history
	at a.MRAppMaster.main(MRAppMaster.java:1)
Caused by: a.AccessControlException: Permission denied
	at a.Client.call(Client.java:2)
	... 12 more
2027-01-02 14:37:21,003 INFO [main] a.ExitUtil: Exiting with status 1`
	const want = `2027-01-02 14:37:21,002 ERROR [main] a.MRAppMaster: Error starting MRAppMaster
a.YarnRuntimeException: no history
Caused by: a.AccessControlException: Permission denied`
	assert.Equal(t, want, lastJavaError(log, 4096))
	assert.Equal(t, want[:30], lastJavaError(log, 30))
	assert.Empty(t, lastJavaError("2027-01-02 14:37:21,003 INFO [main] a.Task: an ERROR in name only", 4096))
}
