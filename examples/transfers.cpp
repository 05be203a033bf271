// Transactions: threads move money between accounts, and retry on a conflict.
#include <deltaleaf/db.h>

#include <future>
#include <iostream>
#include <vector>

namespace {

constexpr int kAccounts = 10;
constexpr int kOpeningBalance = 100;

std::string account(int number) { return "account:" + std::to_string(number % kAccounts); }

deltaleaf::Status add(deltaleaf::Transaction& txn, const std::string& key, int amount) {
  const deltaleaf::Result<std::optional<std::string>> balance = txn.get(key);
  if (!balance) return balance.status();
  return txn.put(key, std::to_string(std::stoi(balance->value_or("0")) + amount));
}

deltaleaf::Status transfer(deltaleaf::Db& db, int from, int to, int amount) {
  while (true) {
    deltaleaf::Transaction txn = db.begin_transaction();
    deltaleaf::Status status = add(txn, account(from), -amount);
    if (status) status = add(txn, account(to), amount);
    if (status) status = txn.commit({.sync = false});
    if (status || status.error().code() != deltaleaf::ErrorCode::conflict) return status;
  }
}

deltaleaf::Status transfer_many(deltaleaf::Db& db, int stride) {
  deltaleaf::Status status;
  for (int i = 0; i < 200 && status; ++i) status = transfer(db, i, i + stride, 1 + i % 7);
  return status;
}

deltaleaf::Result<int> total_after_transfers() {
  deltaleaf::Result<deltaleaf::Db> db = deltaleaf::Db::open("accounts.dl");
  if (!db) return db.status();
  deltaleaf::WriteBatch opening;
  for (int i = 0; i < kAccounts; ++i) opening.put(account(i), std::to_string(kOpeningBalance));
  if (deltaleaf::Status written = db->write(opening); !written) return written;

  std::vector<std::future<deltaleaf::Status>> tellers;
  for (int stride = 1; stride <= 4; ++stride) {
    tellers.push_back(std::async(std::launch::async, transfer_many, std::ref(*db), stride));
  }
  for (auto& teller : tellers) {
    if (deltaleaf::Status status = teller.get(); !status) return status;
  }

  int total = 0;
  deltaleaf::Cursor cursor = db->cursor({.prefix = "account:"});
  for (cursor.first(); cursor.valid(); cursor.next())
    total += std::stoi(std::string(cursor.value()));
  if (!cursor.status()) return cursor.status();
  return total;
}

}  // namespace

int main() {
  const deltaleaf::Result<int> total = total_after_transfers();
  if (!total) {
    std::cerr << total.error().message() << '\n';
    return 1;
  }
  std::cout << "the accounts hold " << *total << '\n';
  return *total == kAccounts * kOpeningBalance ? 0 : 1;
}
