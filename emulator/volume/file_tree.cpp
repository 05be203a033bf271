#include "volume/file_tree.h"

#include <algorithm>
#include <cstdio>

#include "drive/mount_counters.h"

namespace deltaleaf::emu {

FileTree::FileTree(SharedDrive& drive) : drive_(&drive) {
  insert(kRootId, {S_IFDIR | 0755, ::getuid(), ::getgid()}).links = 1;
  for (const NodeId id : {kTotalsFileId, kReportFileId}) {
    // The report names files in every directory, so it is for the mount's owner alone.
    const mode_t permissions = id == kTotalsFileId ? 0444 : 0400;
    insert(id, {S_IFREG | permissions, ::getuid(), ::getgid()}).links = 1;
  }
}

Node& FileTree::node(NodeId id) {
  const auto found = nodes_.find(id);
  if (found == nodes_.end()) fail(ESTALE);
  return found->second;
}

Node* FileTree::find(const Node& directory, std::string_view name) {
  if (name.size() > kMaxNameLength) fail(ENAMETOOLONG);
  if (name == kTotalsFileName) return &node(kTotalsFileId);
  if (name == kReportFileName) return &node(kReportFileId);
  const auto found = directory.entries.find(name);
  return found == directory.entries.end() ? nullptr : &node(found->second);
}

Node& FileTree::create(Node& directory, const std::string& name, Ownership ownership) {
  require_free(directory, name);
  if ((directory.ownership.mode & S_ISGID) != 0) {
    ownership.group = directory.ownership.group;
    if (S_ISDIR(ownership.mode)) ownership.mode |= S_ISGID;
  }
  Node& created = insert(next_id_, ownership);
  attach(directory, name, created);
  directory.touch();
  return created;
}

void FileTree::link(Node& directory, const std::string& name, Node& target) {
  if (is_hidden_file(target.id)) fail(EPERM);
  require_free(directory, name);
  attach(directory, name, target);
  directory.touch();
  target.changed = now();
}

void FileTree::remove(Node& directory, const std::string& name) {
  Node& child = existing(directory, name);
  if (!child.entries.empty()) fail(ENOTEMPTY);
  detach(directory, name, child);
  directory.touch();
  child.changed = now();
  if (child.links == 0) child.removed_path = path_of(directory, name);
  drop_if_unused(child);
}

void FileTree::rename(Node& from, const std::string& name, Node& to, const std::string& new_name,
                      unsigned flags) {
  if (flags != 0 && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE) fail(EINVAL);
  Node& moved = existing(from, name);
  if (flags == RENAME_NOREPLACE) require_free(to, new_name);
  const Node* const replaced = find(to, new_name);
  if (replaced == &moved) return;

  if (flags == RENAME_EXCHANGE) {
    Node& other = existing(to, new_name);
    detach(to, new_name, other);
    detach(from, name, moved);
    attach(from, name, other);
  } else {
    if (replaced != nullptr) remove(to, new_name);
    detach(from, name, moved);
  }
  attach(to, new_name, moved);
  from.touch();
  to.touch();
  moved.changed = now();
}

void FileTree::forget(NodeId id, std::uint64_t lookups) {
  const auto found = nodes_.find(id);
  if (found == nodes_.end()) return;
  found->second.lookups -= std::min(lookups, found->second.lookups);
  drop_if_unused(found->second);
}

void FileTree::write_back() {
  for (auto& [id, file] : nodes_) file.data.write_back();
}

Node& FileTree::insert(NodeId id, const Ownership& ownership) {
  next_id_ = std::max(next_id_, id + 1);
  Node& inserted = nodes_.try_emplace(id, id, ownership, *drive_).first->second;
  inserted.ownership = ownership;
  return inserted;
}

void FileTree::attach(Node& directory, const std::string& name, Node& child) {
  directory.entries.emplace(name, child.id);
  if (child.is_directory()) ++directory.subdirectories;
  ++child.links;
  child.parent = directory.id;
  child.name = name;
}

void FileTree::detach(Node& directory, const std::string& name, Node& child) {
  directory.entries.erase(name);
  if (child.is_directory()) --directory.subdirectories;
  --child.links;
}

Node& FileTree::existing(const Node& directory, const std::string& name) {
  Node* const found = find(directory, name);
  if (found == nullptr) fail(ENOENT);
  if (is_hidden_file(found->id)) fail(EPERM);
  return *found;
}

void FileTree::require_free(const Node& directory, const std::string& name) {
  if (find(directory, name) != nullptr) fail(EEXIST);
}

void FileTree::drop_if_unused(Node& unused) {
  if (unused.links != 0 || unused.lookups != 0) return;
  unused.data.resize(0);
  if (S_ISREG(unused.ownership.mode)) {
    removed_files_.add(unused.removed_path, unused.data.counters());
  }
  const NodeId id = unused.id;
  nodes_.erase(id);
}

std::string FileTree::path_of(const Node& directory, std::string name) {
  for (const Node* step = &directory; step->id != kRootId; step = &node(step->parent)) {
    name.insert(0, step->name + '/');
  }
  return name;
}

}  // namespace deltaleaf::emu
