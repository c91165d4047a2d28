package hadoop

import (
	"os/exec"
	"sync"
)

// SparkVersion is the release that Bobbin is tested and measured against.
const SparkVersion = "4.3.0"

// Spark is an installed pyspark package.
type Spark struct {
	Python string // can import it
	Home   string // holds bin and jars
}

// InstallSpark downloads Spark, unless it is in the cache.
var InstallSpark = sync.OnceValues(func() (Spark, error) {
	python, err := InstallPython("pyspark-"+SparkVersion, "pyspark", "--no-cache-dir", "pyspark=="+SparkVersion)
	if err != nil {
		return Spark{}, err
	}
	home, err := exec.Command(python, "-c", "import pyspark; print(pyspark.__path__[0], end='')").Output()
	return Spark{python, string(home)}, err
})
