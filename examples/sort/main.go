// Sort puts lines in the order of their bytes, as `LC_ALL=C sort` does. The
// output's files, taken in the order of their names, are one sorted whole.
//
//	sort IN... OUT
package main

import mr "github.com/bobbin/bobbin/mapreduce"

var job = mr.New("sort", mr.Lines, lineAsKey, mr.Identity[[]byte, mr.None]).TotalOrder()

func main() { mr.Main(job) }

func lineAsKey(line []byte, out *mr.Out[[]byte, mr.None]) error {
	out.Emit(line, mr.None{})
	return nil
}
