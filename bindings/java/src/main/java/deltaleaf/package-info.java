/**
 * deltaleaf, an embedded and ordered key-value store. Start at {@link deltaleaf.Db}.
 *
 * <p>No argument may be null unless its method says so. The store's failures are {@link
 * deltaleaf.DeltaleafException}s.
 */
package deltaleaf;
