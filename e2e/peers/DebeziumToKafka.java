import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.FileReader;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Runs a Debezium connector and sends its events to Kafka, as Kafka Connect does with its JSON converter.
 * Once an event is in Kafka, it is printed as a line: its topic, key and value, with tabs between them.
 *
 * <p>Arguments: the connector's properties file, and the brokers.
 */
public class DebeziumToKafka implements DebeziumEngine.ChangeConsumer<ChangeEvent<String, String>> {
    private final Admin admin;
    private final KafkaProducer<String, String> producer;
    private final Set<String> topics = new HashSet<>();

    DebeziumToKafka(String brokers) {
        Map<String, Object> config = Map.of("bootstrap.servers", brokers);
        admin = Admin.create(config);
        producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    }

    public static void main(String[] args) throws Exception {
        var connector = new Properties();
        try (var file = new FileReader(args[0])) {
            connector.load(file);
        }
        DebeziumEngine.create(Json.class).using(connector).notifying(new DebeziumToKafka(args[1])).build().run();
        System.exit(1); // the engine returns only when it has failed
    }

    @Override
    public void handleBatch(List<ChangeEvent<String, String>> events, DebeziumEngine.RecordCommitter<ChangeEvent<String, String>> committer)
            throws InterruptedException {
        try {
            send(events);
        } catch (ExecutionException failure) {
            throw new IllegalStateException("send to Kafka", failure);
        }
        for (var event : events) {
            System.out.println(event.destination() + "\t" + event.key() + "\t" + event.value());
            committer.markProcessed(event);
        }
        committer.markBatchFinished();
    }

    private void send(List<ChangeEvent<String, String>> events) throws InterruptedException, ExecutionException {
        for (var event : events) {
            if (topics.add(event.destination())) {
                admin.createTopics(List.of(new NewTopic(event.destination(), 1, (short) 1))).all().get();
            }
        }
        var sending = events.stream().map(event -> producer.send(new ProducerRecord<>(event.destination(), event.key(), event.value()))).toList();
        for (var acknowledgement : sending) {
            acknowledgement.get();
        }
    }
}
