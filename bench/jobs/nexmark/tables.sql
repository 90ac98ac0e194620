-- The events of an auction site. Each job over them runs after this file.
CREATE TABLE events (
  kind INT,
  person ROW<id BIGINT, name STRING, email STRING, card STRING, city STRING, state STRING, ts TIMESTAMP(3), extra STRING>,
  auction ROW<id BIGINT, item STRING, description STRING, first_bid BIGINT, reserve BIGINT, ts TIMESTAMP(3), expires TIMESTAMP(3),
    seller BIGINT, category BIGINT, extra STRING>,
  bid ROW<auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, ts TIMESTAMP(3), extra STRING>,
  ts AS CASE WHEN kind = 0 THEN person.ts WHEN kind = 1 THEN auction.ts ELSE bid.ts END,
  WATERMARK FOR ts AS ts - INTERVAL '4' SECOND
) WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'properties.bootstrap.servers' = '${KAFKA_BROKERS}',
  'scan.startup.mode' = 'earliest-offset',
  'format' = 'json'
);

CREATE VIEW people AS
SELECT person.id, person.name, person.email, person.card, person.city, person.state, ts, person.extra
FROM events WHERE kind = 0;

CREATE VIEW auctions AS
SELECT auction.id, auction.item, auction.description, auction.first_bid, auction.reserve, ts, auction.expires,
  auction.seller, auction.category, auction.extra
FROM events WHERE kind = 1;

CREATE VIEW bids AS
SELECT bid.auction, bid.bidder, bid.price, bid.channel, bid.url, ts, bid.extra
FROM events WHERE kind = 2;
