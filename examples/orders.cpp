// The basics: put, get, an atomic batch across two trees, and a scan of a prefix.
#include <deltaleaf/db.h>

#include <iostream>

namespace {

deltaleaf::Status run() {
  deltaleaf::Result<deltaleaf::Db> db = deltaleaf::Db::open("orders.dl");
  if (!db) return db.status();
  const deltaleaf::Result<deltaleaf::Tree> by_customer = db->create_tree("by-customer");
  if (!by_customer) return by_customer.status();

  // An order and its index entry become durable together.
  deltaleaf::WriteBatch batch;
  batch.put("order:17", "2 kettles");
  batch.put(*by_customer, "ada/order:17", "");
  batch.put("order:18", "1 teapot");
  batch.put(*by_customer, "bob/order:18", "");
  if (deltaleaf::Status written = db->write(batch); !written) return written;

  const std::string prefix = "ada/";
  const deltaleaf::Snapshot moment = db->snapshot();
  deltaleaf::Cursor cursor = moment.cursor({.tree = *by_customer, .prefix = prefix});
  for (cursor.first(); cursor.valid(); cursor.next()) {
    const std::string_view id = cursor.key().substr(prefix.size());
    const deltaleaf::Result<std::optional<std::string>> order = moment.get(id);
    if (!order) return order.status();
    std::cout << "ada's " << id << " is " << order->value_or("missing") << '\n';
  }
  if (!cursor.status()) return cursor.status();
  return db->close();
}

}  // namespace

int main() {
  const deltaleaf::Status status = run();
  if (!status) std::cerr << status.error().message() << '\n';
  return status ? 0 : 1;
}
