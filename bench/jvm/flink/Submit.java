import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Submits a job to a Flink cluster inside this JVM: {@code Submit FILE.sql[,FILE.sql...] SETTING...}.
 *
 * <p>A setting is {@code key=value} for Flink's configuration, or {@code connector:key=value} for
 * an option of every table with that connector. Of two with the same key, the later wins.
 */
public final class Submit {
  private static final Pattern TOKEN =
      Pattern.compile("(--[^\\n]*|/\\*.*?\\*/)|'[^']*'|`[^`]*`|.", Pattern.DOTALL);
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)}");
  private static final Pattern SET = Pattern.compile("(?i)SET\\s+'(.*)'\\s*=\\s*'(.*)'");
  private static final Pattern CONNECTOR = Pattern.compile("'connector'\\s*=\\s*'([^']*)'");
  private static final String SET_BRACKETS =
      "(?i)^(EXECUTE\\s+STATEMENT\\s+SET\\s+BEGIN|BEGIN\\s+STATEMENT\\s+SET|END$)";

  public static void main(String[] args) throws Exception {
    StringBuilder sql = new StringBuilder();
    for (String file : args[0].split(",")) {
      sql.append(Files.readString(Path.of(file)));
    }
    run(sql.toString(), Arrays.asList(args).subList(1, args.length));
    // The benchmark's clock stops at exit, and shutting the cluster down is no part of the job.
    Runtime.getRuntime().halt(0);
  }

  static void run(Path job, List<String> arguments) throws Exception {
    run(Files.readString(job), arguments);
  }

  static void run(String sql, List<String> arguments) throws Exception {
    Map<String, String> settings = new LinkedHashMap<>();
    for (String address : List.of("jobmanager.bind-host", "taskmanager.bind-host", "rest.bind-address")) {
      settings.put(address, "127.0.0.1");
    }
    for (String argument : arguments) {
      String[] pair = argument.split("=", 2);
      settings.put(pair[0], pair[1]);
    }
    TableEnvironment flink = TableEnvironment.create(Configuration.fromMap(settings));
    StatementSet inserts = flink.createStatementSet();
    for (String statement : statements(expand(sql))) {
      Matcher set = SET.matcher(statement);
      if (set.matches()) {
        flink.getConfig().set(set.group(1), set.group(2));
      } else if (statement.regionMatches(true, 0, "INSERT", 0, 6)) {
        inserts.addInsertSql(statement);
      } else {
        flink.executeSql(withOptions(statement, settings));
      }
    }
    inserts.execute().getJobClient().orElseThrow().getJobExecutionResult().get();
  }

  private static String expand(String sql) {
    return VARIABLE.matcher(sql).replaceAll(
        variable -> Matcher.quoteReplacement(System.getenv().getOrDefault(variable.group(1), variable.group())));
  }

  /** Splits a script, which Flink's Java API leaves to its caller. */
  private static List<String> statements(String sql) {
    List<String> statements = new ArrayList<>();
    StringBuilder text = new StringBuilder();
    for (Matcher token = TOKEN.matcher(sql + "\n;"); token.find(); ) {
      if (!token.group().equals(";")) {
        text.append(token.group(1) == null ? token.group() : " ");
        continue;
      }
      statements.add(text.toString().strip().replaceFirst(SET_BRACKETS, "").strip());
      text.setLength(0);
    }
    statements.removeIf(String::isEmpty);
    return statements;
  }

  private static String withOptions(String statement, Map<String, String> settings) {
    Matcher connector = CONNECTOR.matcher(statement);
    if (!connector.find()) {
      return statement;
    }
    String prefix = connector.group(1) + ":";
    for (Map.Entry<String, String> setting : settings.entrySet()) {
      if (setting.getKey().startsWith(prefix)) {
        String key = "'" + setting.getKey().substring(prefix.length()) + "'";
        String option = Matcher.quoteReplacement(key + " = '" + setting.getValue() + "'");
        statement = statement.contains(key)
            ? statement.replaceFirst(Pattern.quote(key) + "\\s*=\\s*'[^']*'", option)
            : statement.replaceFirst("'connector'", option + ", 'connector'");
      }
    }
    return statement;
  }
}
