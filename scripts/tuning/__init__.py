"""The search behind rocksdb-tuned."""
