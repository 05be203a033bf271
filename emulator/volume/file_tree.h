#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>

#include "volume/node.h"
#include "volume/removed_files.h"

namespace deltaleaf::emu {

inline constexpr std::size_t kMaxNameLength = 255;
/// Like the totals file, but JSON, and with every file's counters.
inline constexpr std::string_view kReportFileName = ".deltaleaf-emu.json";

/// The names and nodes of a volume. The kernel has checked permissions and types before each
/// call, and that a rename makes no cycle.
class FileTree {
 public:
  explicit FileTree(SharedDrive& drive);

  Node& node(NodeId id);
  [[nodiscard]] const std::unordered_map<NodeId, Node>& nodes() const { return nodes_; }
  [[nodiscard]] const RemovedFiles& removed_files() const { return removed_files_; }

  /// Also finds the hidden files, in any directory. Null if there is no such name.
  Node* find(const Node& directory, std::string_view name);
  Node& create(Node& directory, const std::string& name, Ownership ownership);
  void link(Node& directory, const std::string& name, Node& target);
  void remove(Node& directory, const std::string& name);
  /// `flags` are those of renameat2().
  void rename(Node& from, const std::string& name, Node& to, const std::string& new_name,
              unsigned flags);
  void forget(NodeId id, std::uint64_t lookups);
  /// Charges the buffered writes of every file.
  void write_back();

  // For loading a catalog: these keep the times as they are.
  Node& insert(NodeId id, const Ownership& ownership);
  static void attach(Node& directory, const std::string& name, Node& child);

 private:
  Node& existing(const Node& directory, const std::string& name);
  void require_free(const Node& directory, const std::string& name);
  static void detach(Node& directory, const std::string& name, Node& child);
  void drop_if_unused(Node& unused);
  std::string path_of(const Node& directory, std::string name);

  SharedDrive* drive_;
  std::unordered_map<NodeId, Node> nodes_;
  NodeId next_id_ = kFirstOrdinaryId;
  RemovedFiles removed_files_;
};

inline bool is_hidden_file(NodeId id) { return id == kTotalsFileId || id == kReportFileId; }

}  // namespace deltaleaf::emu
