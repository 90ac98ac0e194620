import com.fasterxml.jackson.databind.node.TextNode;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.streaming.api.functions.sink.legacy.SinkFunction;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.DynamicTableSink.DataStructureConverter;
import org.apache.flink.table.connector.sink.legacy.SinkFunctionProvider;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/**
 * The connector "rows": a table in memory that takes changes as a database would, and spells its rows
 * as the expected files do. It stands in for JDBC, which can't write every type that a case has.
 */
public final class RowsSink implements DynamicTableSinkFactory {
  /** The rows by primary key; in a table with none, the copies of each row. */
  static final Map<String, List<String>> ROWS = new ConcurrentHashMap<>();

  private static final DateTimeFormatter TIME = new DateTimeFormatterBuilder()
      .appendPattern("HH:mm:ss").appendFraction(ChronoField.NANO_OF_SECOND, 3, 6, true).toFormatter();

  @Override public String factoryIdentifier() { return "rows"; }

  @Override public Set<ConfigOption<?>> requiredOptions() { return Set.of(); }

  @Override public Set<ConfigOption<?>> optionalOptions() { return Set.of(); }

  @Override
  public DynamicTableSink createDynamicTableSink(Context table) {
    return new Sink(table.getPhysicalRowDataType(), table.getPrimaryKeyIndexes());
  }

  private record Sink(DataType type, int[] key) implements DynamicTableSink {
    @Override public ChangelogMode getChangelogMode(ChangelogMode requested) { return requested; }

    @Override public DynamicTableSink copy() { return this; }

    @Override public String asSummaryString() { return "rows"; }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
      return SinkFunctionProvider.of(new Writer(context.createDataStructureConverter(type), key));
    }
  }

  private record Writer(DataStructureConverter converter, int[] key) implements SinkFunction<RowData> {
    @Override
    public void invoke(RowData change, Context context) {
      Row row = (Row) converter.toExternal(change);
      String text = spell(row, IntStream.range(0, row.getArity()));
      List<String> copies = ROWS.computeIfAbsent(
          key.length == 0 ? text : spell(row, Arrays.stream(key)), absent -> new ArrayList<>());
      boolean adds = change.getRowKind() == RowKind.INSERT || change.getRowKind() == RowKind.UPDATE_AFTER;
      if (key.length > 0) {
        copies.clear();
      }
      if (adds) {
        copies.add(text);
      } else {
        copies.remove(text);
      }
    }
  }

  private static String spell(Row row, IntStream columns) {
    return columns.mapToObj(column -> spell(row.getField(column))).toList().toString();
  }

  private static String spell(Object value) {
    if (value instanceof Instant instant) {
      return spell(LocalDateTime.ofInstant(instant, ZoneOffset.UTC));
    } else if (value instanceof LocalDateTime timestamp) {
      return spell(timestamp.toLocalDate() + " " + TIME.format(timestamp));
    } else if (value instanceof LocalTime time) {
      return spell(TIME.format(time));
    } else if (value instanceof BigDecimal decimal) {
      return spell(decimal.toPlainString());
    } else if (value instanceof byte[] bytes) {
      return spell("\\x" + HexFormat.of().formatHex(bytes));
    } else if (value == null || value instanceof Boolean
        || value instanceof Number number && Double.isFinite(number.doubleValue())) {
      return String.valueOf(value);
    }
    return TextNode.valueOf(value.toString()).toString();
  }
}
