import java.io.BufferedOutputStream;
import java.util.Arrays;
import org.apache.hadoop.fs.Path;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.ForeachPartitionFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.util.SerializableConfiguration;

/** Spark's counterparts of Bobbin's jobs. The arguments are a job's name, its inputs and its output. */
public class SparkJobs {
  static final String CUSTOMERS = "id long, name string, email string, country string, signed_up string";
  static final String ORDERS = "order_id long, customer_id long, day string, country string, category string,"
      + " product string, quantity long, cents long, comment string";

  static SparkSession spark;

  public static void main(String[] args) {
    spark = SparkSession.builder().appName("bench").getOrCreate();
    // Several jobs may follow each other, with -- between them.
    for (String job : String.join("\0", args).split("\0--\0")) {
      run(job.split("\0"));
    }
    spark.stop();
  }

  static void run(String[] args) {
    String out = args[args.length - 1];
    switch (args[0]) {
      case "terasort" -> teraSort(args[1], out);
      case "wordcount" -> {
        spark.read().text(args[1]).createOrReplaceTempView("lines");
        spark.sql("""
            SELECT concat(word, '\\t', count(*)) FROM (SELECT explode(split(value, ' ')) AS word FROM lines) GROUP BY word
            """).write().text(out);
      }
      case "join" -> {
        table("customers", CUSTOMERS, args[1]);
        table("orders", ORDERS, args[2]);
        writeCsv(out, """
            SELECT /*+ SHUFFLE_HASH(totals) */ coalesce(id, customer_id) AS ID, name AS Name, coalesce(n, 0) AS Orders, coalesce(cents, 0) AS Cents
            FROM customers FULL OUTER JOIN (SELECT customer_id, count(*) AS n, sum(cents) AS cents FROM orders GROUP BY 1) totals
            ON id = customer_id
            """);
      }
      case "groupby" -> {
        table("orders", ORDERS, args[1]);
        writeCsv(out, "SELECT country, category, day, count(*), sum(quantity), sum(cents) FROM orders GROUP BY 1, 2, 3");
      }
      default -> throw new IllegalArgumentException("no job is named " + args[0]);
    }
  }

  static void table(String name, String schema, String path) {
    spark.read().schema(schema).option("header", true).option("escape", "\"").csv(path).createOrReplaceTempView(name);
  }

  static void writeCsv(String out, String query) {
    spark.sql(query).write().option("header", true).option("escape", "\"").csv(out);
  }

  /** Spark's own ORDER BY reads all the input twice, once to sample it. This cuts the keys' range by the first rows alone. */
  static void teraSort(String in, String out) {
    var context = new JavaSparkContext(spark.sparkContext());
    var rows = context.binaryRecords(in, 100);
    int parts = 8; // so that a part of 4 GB is sorted in memory
    byte[][] sample = rows.take(10_000).stream().sorted(Arrays::compareUnsigned).toArray(byte[][]::new);
    Column row = functions.col("value"), part = functions.lit(0);
    for (int i = 1; i < parts; i++) {
      part = part.plus(row.geq(sample[i * sample.length / parts]).cast("int"));
    }
    var conf = new SerializableConfiguration(context.hadoopConfiguration());
    spark.createDataset(rows.rdd(), Encoders.BINARY()).repartitionById(parts, part).sortWithinPartitions(row)
        .foreachPartition((ForeachPartitionFunction<byte[]>) sorted -> {
          var path = new Path(out, "part-%05d".formatted(TaskContext.getPartitionId()));
          try (var file = new BufferedOutputStream(path.getFileSystem(conf.value()).create(path), 1 << 20)) {
            while (sorted.hasNext()) {
              file.write(sorted.next());
            }
          }
        });
  }
}
