package org.apache.kafka.streams.state.internals;

/** The same tests, on a store that stages its writes until a commit. */
class DeltaleafTransactionalSessionStoreTest extends DeltaleafSessionStoreTest {
  @Override
  boolean transactional() {
    return true;
  }
}
