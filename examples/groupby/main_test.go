package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mr "github.com/bobbin/bobbin/mapreduce"
)

func TestTotals(t *testing.T) {
	outcome, err := job.Try(t.Context(), mr.Trial{Inputs: []string{`order_id,day,country,category,quantity,cents
1,2024-05-02,Peru,books,1,250
2,2024-05-01,Peru,books,2,900
3,2024-05-02,"Korea, South",toys,1,5
4,2024-05-02,Peru,books,3,1000
`}})
	require.NoError(t, err)
	assert.Equal(t, `Country,Category,Day,Orders,Quantity,Cents
"Korea, South",toys,2024-05-02,1,1,5
Peru,books,2024-05-01,1,2,900
Peru,books,2024-05-02,2,4,1250
`, outcome.Text())
}
