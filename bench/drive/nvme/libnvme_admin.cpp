#include <fcntl.h>
#include <libnvme.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "drive/nvme/admin.h"
#include "drive/nvme/layout.h"

namespace deltaleaf::bench::drive {
namespace {

class LibnvmeAdmin final : public AdminCommands {
 public:
  explicit LibnvmeAdmin(std::string device)
      : device_(std::move(device)), fd_(::open(device_.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (fd_ < 0) fail(errno);
  }
  ~LibnvmeAdmin() override { ::close(fd_); }

  std::optional<Page> identify_controller() override {
    return send(identify::kSize, [&](void* data) {
      return nvme_identify_ctrl(fd_, static_cast<nvme_id_ctrl*>(data));
    });
  }

  std::optional<Page> identify_namespace() override {
    return send(identify::kSize, [&](void* data) {
      __u32 id = 0;
      if (nvme_get_nsid(fd_, &id) != 0) return -1;
      return nvme_identify_ns(fd_, id, static_cast<nvme_id_ns*>(data));
    });
  }

  std::optional<Page> get_log(const LogRequest& request) override {
    return send(request.size, [&](void* data) {
      nvme_get_log_args args{};
      args.args_size = sizeof args;
      args.fd = fd_;
      args.log = data;
      args.len = static_cast<__u32>(request.size);
      args.lid = static_cast<nvme_cmd_get_log_lid>(request.id);
      args.lsi = request.endurance_group;
      args.nsid = request.endurance_group != 0 ? NVME_NSID_NONE : NVME_NSID_ALL;
      args.rae = true;  // Leaves health events for whoever monitors the drive.
      return nvme_get_log(&args);
    });
  }

  std::optional<Page> query_scaleflux_capacity() override {
    return send(scaleflux::kCapacitySize, [&](void* data) {
      nvme_passthru_cmd command{};
      command.opcode = scaleflux::kCapacityOpcode;
      command.nsid = NVME_NSID_ALL;
      command.addr = reinterpret_cast<std::uintptr_t>(data);
      command.data_len = scaleflux::kCapacitySize;
      return nvme_submit_admin_passthru(fd_, &command, nullptr);
    });
  }

 private:
  /// libnvme gives 0, the drive's positive status, or -1 and errno.
  template <class Command>
  std::optional<Page> send(std::size_t size, Command command) const {
    Page page(size);
    int status = command(page.data());
    while (status < 0 && errno == EINTR) status = command(page.data());
    if (status == 0) return page;
    if (status > 0 || errno == ENOTTY || errno == EINVAL) return std::nullopt;
    fail(errno);
  }

  [[noreturn]] void fail(int error) const {
    const bool denied = error == EACCES || error == EPERM;
    throw std::runtime_error("cannot read the counters of " + device_ + ": " +
                             std::generic_category().message(error) + ". " +
                             (denied ? "Admin commands need CAP_SYS_ADMIN: use sudo, or pass"
                                     : "To go on without them, pass") +
                             " --counters kernel for host bytes alone");
  }

  std::string device_;
  int fd_;
};

}  // namespace

std::shared_ptr<AdminCommands> open_nvme_admin(const std::string& device) {
  return std::make_shared<LibnvmeAdmin>(device);
}

}  // namespace deltaleaf::bench::drive
