#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace deltaleaf::bench::drive {

/// What an admin command returns. Fields are little-endian.
using Page = std::vector<std::uint8_t>;

struct LogRequest {
  std::uint8_t id = 0;
  std::size_t size = 0;
  /// For the logs that describe one endurance group, else 0.
  std::uint16_t endurance_group = 0;
  /// Says whose vendor log is meant, as a place in the drive's list of UUIDs. 0 names none.
  std::uint8_t uuid_index = 0;
};

/// Every NVMe admin command that the bench can send. All only read, and there is no way to name
/// another opcode: ScaleFlux's neighbouring ones change the drive.
///
/// Each gives nothing if the drive or its driver rejects the command. It throws if this user may
/// not send it, or if the drive is gone.
class AdminCommands {
 public:
  AdminCommands() = default;
  AdminCommands(const AdminCommands&) = delete;
  AdminCommands& operator=(const AdminCommands&) = delete;
  virtual ~AdminCommands() = default;

  virtual std::optional<Page> identify_controller() = 0;
  virtual std::optional<Page> identify_namespace() = 0;
  virtual std::optional<Page> identify_uuids() = 0;
  virtual std::optional<Page> get_log(const LogRequest& request) = 0;
  /// An ioctl of the CSD 2000's own driver, or else opcode 0xD3. They may mean anything to another
  /// vendor, so check the vendor first.
  virtual std::optional<Page> query_scaleflux_capacity() = 0;
};

/// Sends the commands to a namespace's block device, through libnvme.
std::shared_ptr<AdminCommands> open_nvme_admin(const std::string& device);

}  // namespace deltaleaf::bench::drive
