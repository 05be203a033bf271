package org.apache.kafka.streams.state.internals;

/** The same tests, on a store that stages its writes until a commit. */
class DeltaleafTransactionalKeyValueStoreTest extends DeltaleafKeyValueStoreTest {
  @Override
  boolean transactional() {
    return true;
  }
}
