import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.Windowed;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.Stores;

/**
 * bench/jobs/hourly.sql in Kafka Streams: {@code HourlyRevenue EVENTS SETTING=VALUE...}. Streams has no
 * bounded mode, so this exits once it has counted the given number of events.
 */
public final class HourlyRevenue {
  private static final JsonFactory JSON = new JsonFactory();
  private static final Duration HOUR = Duration.ofHours(1);
  // The repartition topic interleaves input partitions that may be hours apart, and none may be dropped.
  private static final Duration GRACE = Duration.ofDays(365);

  public static void main(String[] args) throws Exception {
    Properties settings = new Properties();
    settings.put("bootstrap.servers", System.getenv("KAFKA_BROKERS"));
    for (int i = 1; i < args.length; i++) {
      String[] pair = args[i].split("=", 2);
      settings.put(pair[0], pair[1]);
    }

    LongAdder counted = new LongAdder();
    StreamsBuilder topology = new StreamsBuilder();
    topology.stream(System.getenv("TOPIC"), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
        .<Integer, Double>process(() -> new Decode())
        .groupByKey(Grouped.with(Serdes.Integer(), Serdes.Double()))
        .windowedBy(TimeWindows.ofSizeAndGrace(HOUR, GRACE))
        .aggregate(() -> new byte[16], (zone, amount, totals) -> {
          counted.increment();
          ByteBuffer before = ByteBuffer.wrap(totals);
          return ByteBuffer.allocate(16).putLong(before.getLong() + 1).putDouble(before.getDouble() + amount).array();
        }, Materialized.<Integer, byte[]>as(Stores.inMemoryWindowStore("totals", GRACE.plus(HOUR), HOUR, false))
            .withKeySerde(Serdes.Integer()).withValueSerde(Serdes.ByteArray()))
        .toStream()
        .<Void, Void>process(() -> new Upsert());

    KafkaStreams streams = new KafkaStreams(topology.build(), settings);
    streams.start();
    while (counted.sum() < Long.parseLong(args[0])) {
      if (streams.state().hasStartedOrFinishedShuttingDown()) {
        Runtime.getRuntime().halt(1);
      }
      Thread.sleep(10);
    }
    streams.close(); // flushes the caches into Upsert
    Runtime.getRuntime().halt(0);
  }

  /** Parses a message once, and passes on only what the aggregate needs. */
  private static final class Decode implements Processor<byte[], byte[], Integer, Double> {
    private ProcessorContext<Integer, Double> context;

    @Override public void init(ProcessorContext<Integer, Double> context) { this.context = context; }

    @Override
    public void process(Record<byte[], byte[]> message) {
      int zone = 0;
      double amount = 0;
      long time = 0;
      try (JsonParser parser = JSON.createParser(message.value())) {
        parser.nextToken();
        for (String field; (field = parser.nextFieldName()) != null; ) {
          parser.nextToken();
          switch (field) {
            case "PULocationID" -> zone = parser.getIntValue();
            case "total_amount" -> amount = parser.getDoubleValue();
            case "tpep_pickup_datetime" -> time = parser.getLongValue();
            default -> parser.skipChildren();
          }
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      context.forward(new Record<>(zone, amount, time));
    }
  }

  /** Writes the rows that changed, once a second and at the end. */
  private static final class Upsert implements Processor<Windowed<Integer>, byte[], Void, Void> {
    private final Map<Windowed<Integer>, byte[]> changed = new HashMap<>();
    private PreparedStatement upsert;

    @Override
    public void init(ProcessorContext<Void, Void> context) {
      context.schedule(Duration.ofSeconds(1), PunctuationType.WALL_CLOCK_TIME, now -> flush());
    }

    @Override public void process(Record<Windowed<Integer>, byte[]> row) { changed.put(row.key(), row.value()); }

    @Override public void close() { flush(); }

    private void flush() {
      try {
        if (upsert == null) {
          upsert = DriverManager.getConnection(System.getenv("JDBC_URL")).prepareStatement(
              "INSERT INTO results VALUES (?, ?, ?, ?) ON CONFLICT (window_start, zone_id)"
                  + " DO UPDATE SET trips = excluded.trips, revenue = excluded.revenue");
        }
        for (Map.Entry<Windowed<Integer>, byte[]> row : changed.entrySet()) {
          ByteBuffer totals = ByteBuffer.wrap(row.getValue());
          upsert.setTimestamp(1, new Timestamp(row.getKey().window().start()));
          upsert.setInt(2, row.getKey().key());
          upsert.setLong(3, totals.getLong());
          upsert.setDouble(4, totals.getDouble());
          upsert.addBatch();
        }
        upsert.executeBatch();
        changed.clear();
      } catch (SQLException e) {
        throw new IllegalStateException(e);
      }
    }
  }
}
