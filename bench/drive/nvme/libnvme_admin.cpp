#include <fcntl.h>
#include <libnvme.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "drive/nvme/admin.h"
#include "drive/nvme/layout.h"

namespace deltaleaf::bench::drive {
namespace {

/// What nvme-cli calls SFX_GET_FREESPACE. The number holds the size of the driver's reply.
constexpr unsigned long free_space_ioctl(std::size_t reply_size) {
  return _IOC(_IOC_READ | _IOC_WRITE, 'N', 0x240, reply_size);
}

bool is_denial(int error) { return error == EACCES || error == EPERM; }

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

  std::optional<Page> identify_uuids() override {
    return send(identify::kSize, [&](void* data) {
      return nvme_identify_uuid(fd_, static_cast<nvme_id_uuid_list*>(data));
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
      args.uuidx = request.uuid_index;
      args.nsid = request.endurance_group != 0 ? NVME_NSID_NONE : NVME_NSID_ALL;
      args.rae = true;  // Leaves health events for whoever monitors the drive.
      return nvme_get_log(&args);
    });
  }

  std::optional<Page> query_scaleflux_capacity() override {
    for (const std::size_t size : {scaleflux::kCapacitySize, scaleflux::kShortCapacitySize}) {
      Page page(scaleflux::kCapacitySize);
      if (::ioctl(fd_, free_space_ioctl(size), page.data()) == 0) return page;
    }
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
    // A vendor's own driver may reject a command with any other errno.
    if (status < 0 && (is_denial(errno) || errno == ENODEV || errno == ENXIO)) fail(errno);
    return std::nullopt;
  }

  [[noreturn]] void fail(int error) const {
    throw std::runtime_error("cannot read the counters of " + device_ + ": " +
                             std::generic_category().message(error) + ". " +
                             (is_denial(error)
                                  ? "Admin commands need CAP_SYS_ADMIN: use sudo, or pass"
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
