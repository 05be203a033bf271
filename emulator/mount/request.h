#pragma once

#include <fuse_lowlevel.h>

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "volume/volume.h"

namespace deltaleaf::emu {

struct ListedName {
  std::string name;
  NodeId id = 0;
  mode_t mode = 0;
};

/// What the handlers of FUSE requests share.
struct Server {
  explicit Server(Volume& volume_in) : volume(volume_in) {}

  Volume& volume;
  /// What each open directory and hidden file shows, so that it holds still while it is read.
  std::unordered_map<std::uint64_t, std::vector<ListedName>> listings;
  std::unordered_map<std::uint64_t, std::string> texts;
  std::uint64_t next_handle = 1;
  std::vector<std::byte> read_buffer;
};

/// Makes a libfuse callback of `void handler(Server&, fuse_req_t, ...)`, which replies or throws.
template <auto kHandler>
struct Callback;

template <class... Arguments, void (*kHandler)(Server&, fuse_req_t, Arguments...)>
struct Callback<kHandler> {
  static void call(fuse_req_t request, Arguments... arguments) {
    try {
      kHandler(*static_cast<Server*>(fuse_req_userdata(request)), request, arguments...);
    } catch (const std::system_error& error) {
      fuse_reply_err(request, error.code().value());
    } catch (const std::bad_alloc&) {
      fuse_reply_err(request, ENOMEM);
    } catch (const std::exception&) {
      fuse_reply_err(request, EIO);
    }
  }
};

void add_name_requests(fuse_lowlevel_ops& operations);
void add_data_requests(fuse_lowlevel_ops& operations);

/// Fills in the handle of a newly opened file.
void open_file(Server& server, const Node& file, fuse_file_info& info);

}  // namespace deltaleaf::emu
