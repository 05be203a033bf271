// Requests about names, directories and attributes.

#include "mount/request.h"

namespace deltaleaf::emu {
namespace {

// Every change passes through the kernel, so what it has cached never goes stale.
constexpr double kCacheSeconds = 86400;
constexpr std::uint64_t kStatBlockSize = 512;

struct stat attributes_of(const Node& node) {
  struct stat attributes{};
  attributes.st_ino = node.id;
  attributes.st_mode = node.ownership.mode;
  attributes.st_uid = node.ownership.user;
  attributes.st_gid = node.ownership.group;
  attributes.st_nlink =
      node.is_directory() && node.links != 0 ? 2 + node.subdirectories : node.links;
  attributes.st_size = static_cast<off_t>(node.data.size() + node.link_target.size());
  attributes.st_blksize = kBlockSize;
  attributes.st_blocks = static_cast<blkcnt_t>(node.data.counters().logical_space / kStatBlockSize);
  attributes.st_atim = node.accessed;
  attributes.st_mtim = node.modified;
  attributes.st_ctim = node.changed;
  return attributes;
}

fuse_entry_param entry_of(const Node& node) {
  return {.ino = node.id,
          .attr = attributes_of(node),
          .attr_timeout = kCacheSeconds,
          .entry_timeout = kCacheSeconds};
}

void reply_entry(fuse_req_t request, Node& node) {
  const fuse_entry_param entry = entry_of(node);
  if (fuse_reply_entry(request, &entry) == 0) ++node.lookups;
}

Node& create_node(Server& server, fuse_req_t request, NodeId parent, const char* name,
                  mode_t mode) {
  const fuse_ctx* const caller = fuse_req_ctx(request);
  FileTree& tree = server.volume.edit();
  return tree.create(tree.node(parent), name, {mode, caller->uid, caller->gid});
}

void look_up(Server& server, fuse_req_t request, fuse_ino_t parent, const char* name) {
  FileTree& tree = server.volume.tree();
  if (Node* const found = tree.find(tree.node(parent), name)) {
    reply_entry(request, *found);
  } else {
    fuse_reply_err(request, ENOENT);
  }
}

void forget(Server& server, fuse_req_t request, fuse_ino_t id, std::uint64_t lookups) {
  server.volume.tree().forget(id, lookups);
  fuse_reply_none(request);
}

void get_attributes(Server& server, fuse_req_t request, fuse_ino_t id, fuse_file_info* /*info*/) {
  const struct stat attributes = attributes_of(server.volume.tree().node(id));
  fuse_reply_attr(request, &attributes, kCacheSeconds);
}

void set_attributes(Server& server, fuse_req_t request, fuse_ino_t id, struct stat* wanted,
                    int fields, fuse_file_info* info) {
  if (is_hidden_file(id)) fail(EPERM);
  Node& node = server.volume.edit().node(id);
  const auto sets = [&](int field) { return (fields & field) != 0; };
  if (sets(FUSE_SET_ATTR_SIZE)) {
    node.data.resize(static_cast<std::uint64_t>(wanted->st_size));
    node.touch();
  }
  if (sets(FUSE_SET_ATTR_MODE)) {
    node.ownership.mode = (node.ownership.mode & S_IFMT) | (wanted->st_mode & ALLPERMS);
  }
  if (sets(FUSE_SET_ATTR_UID)) node.ownership.user = wanted->st_uid;
  if (sets(FUSE_SET_ATTR_GID)) node.ownership.group = wanted->st_gid;
  if (sets(FUSE_SET_ATTR_ATIME)) node.accessed = wanted->st_atim;
  if (sets(FUSE_SET_ATTR_MTIME)) node.modified = wanted->st_mtim;
  node.changed = now();
  if (sets(FUSE_SET_ATTR_ATIME_NOW)) node.accessed = node.changed;
  if (sets(FUSE_SET_ATTR_MTIME_NOW)) node.modified = node.changed;
  get_attributes(server, request, id, info);
}

void make_node(Server& server, fuse_req_t request, fuse_ino_t parent, const char* name, mode_t mode,
               dev_t /*device*/) {
  if (S_ISBLK(mode) || S_ISCHR(mode)) fail(EPERM);
  reply_entry(request, create_node(server, request, parent, name, mode));
}

void make_directory(Server& server, fuse_req_t request, fuse_ino_t parent, const char* name,
                    mode_t mode) {
  reply_entry(request, create_node(server, request, parent, name, S_IFDIR | mode));
}

void create_file(Server& server, fuse_req_t request, fuse_ino_t parent, const char* name,
                 mode_t mode, fuse_file_info* info) {
  Node& file = create_node(server, request, parent, name, mode);
  open_file(server, file, *info);
  const fuse_entry_param entry = entry_of(file);
  if (fuse_reply_create(request, &entry, info) == 0) ++file.lookups;
}

void make_symlink(Server& server, fuse_req_t request, const char* target, fuse_ino_t parent,
                  const char* name) {
  Node& link = create_node(server, request, parent, name, S_IFLNK | ACCESSPERMS);
  link.link_target = target;
  reply_entry(request, link);
}

void read_symlink(Server& server, fuse_req_t request, fuse_ino_t id) {
  fuse_reply_readlink(request, server.volume.tree().node(id).link_target.c_str());
}

void make_link(Server& server, fuse_req_t request, fuse_ino_t id, fuse_ino_t parent,
               const char* name) {
  FileTree& tree = server.volume.edit();
  tree.link(tree.node(parent), name, tree.node(id));
  reply_entry(request, tree.node(id));
}

void remove_name(Server& server, fuse_req_t request, fuse_ino_t parent, const char* name) {
  FileTree& tree = server.volume.edit();
  tree.remove(tree.node(parent), name);
  fuse_reply_err(request, 0);
}

void move_name(Server& server, fuse_req_t request, fuse_ino_t parent, const char* name,
               fuse_ino_t new_parent, const char* new_name, unsigned flags) {
  FileTree& tree = server.volume.edit();
  tree.rename(tree.node(parent), name, tree.node(new_parent), new_name, flags);
  fuse_reply_err(request, 0);
}

void open_directory(Server& server, fuse_req_t request, fuse_ino_t /*id*/, fuse_file_info* info) {
  info->fh = server.next_handle++;
  fuse_reply_open(request, info);
}

std::vector<ListedName> list(FileTree& tree, const Node& directory) {
  std::vector<ListedName> names{{".", directory.id, S_IFDIR}, {"..", directory.parent, S_IFDIR}};
  for (const auto& [name, id] : directory.entries) {
    names.push_back({name, id, tree.node(id).ownership.mode});
  }
  return names;
}

void read_directory(Server& server, fuse_req_t request, fuse_ino_t id, std::size_t size,
                    off_t offset, fuse_file_info* info) {
  FileTree& tree = server.volume.tree();
  std::vector<ListedName>& names = server.listings[info->fh];
  if (offset == 0 || names.empty()) names = list(tree, tree.node(id));
  std::vector<char> reply(size);
  std::size_t used = 0;
  for (auto next = static_cast<std::size_t>(offset); next < names.size(); ++next) {
    struct stat attributes{};
    attributes.st_ino = names[next].id;
    attributes.st_mode = names[next].mode;
    const std::size_t needed =
        fuse_add_direntry(request, reply.data() + used, size - used, names[next].name.c_str(),
                          &attributes, static_cast<off_t>(next + 1));
    if (needed > size - used) break;
    used += needed;
  }
  fuse_reply_buf(request, reply.data(), used);
}

void release_directory(Server& server, fuse_req_t request, fuse_ino_t /*id*/,
                       fuse_file_info* info) {
  server.listings.erase(info->fh);
  fuse_reply_err(request, 0);
}

}  // namespace

void add_name_requests(fuse_lowlevel_ops& operations) {
  operations.lookup = Callback<look_up>::call;
  operations.forget = Callback<forget>::call;
  operations.getattr = Callback<get_attributes>::call;
  operations.setattr = Callback<set_attributes>::call;
  operations.mknod = Callback<make_node>::call;
  operations.mkdir = Callback<make_directory>::call;
  operations.create = Callback<create_file>::call;
  operations.symlink = Callback<make_symlink>::call;
  operations.readlink = Callback<read_symlink>::call;
  operations.link = Callback<make_link>::call;
  operations.unlink = Callback<remove_name>::call;
  operations.rmdir = Callback<remove_name>::call;
  operations.rename = Callback<move_name>::call;
  operations.opendir = Callback<open_directory>::call;
  operations.readdir = Callback<read_directory>::call;
  operations.releasedir = Callback<release_directory>::call;
}

}  // namespace deltaleaf::emu
