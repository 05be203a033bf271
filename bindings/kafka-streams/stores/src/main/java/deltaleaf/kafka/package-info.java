/**
 * State stores for Kafka Streams on deltaleaf. Start at {@link deltaleaf.kafka.DeltaleafStores}.
 */
package deltaleaf.kafka;
