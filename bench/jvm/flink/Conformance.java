import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.util.ExceptionUtils;

/**
 * Runs many jobs in one JVM: {@code Conformance PLAN}. Each line of the plan holds, between tabs,
 * an output file, a job file and the settings of {@link Submit}. A job that fails leaves its error
 * in OUTPUT.error.
 */
public final class Conformance {
  public static void main(String[] args) throws Exception {
    for (String line : Files.readAllLines(Path.of(args[0]))) {
      List<String> fields = List.of(line.split("\t"));
      RowsSink.ROWS.clear();
      try {
        Submit.run(Path.of(fields.get(1)), fields.subList(2, fields.size()));
        Files.write(Path.of(fields.get(0)), RowsSink.ROWS.values().stream().flatMap(List::stream).sorted().toList());
      } catch (Exception failure) {
        Files.writeString(Path.of(fields.get(0) + ".error"), ExceptionUtils.stringifyException(failure));
      }
    }
    System.exit(0);
  }
}
