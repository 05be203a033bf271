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
};

/// Every NVMe admin command that the bench can send. All only read, and there is no way to name
/// another opcode: ScaleFlux's neighbouring ones change the drive.
///
/// Each gives nothing if the drive rejects the command, and throws if it could not be sent.
class AdminCommands {
 public:
  AdminCommands() = default;
  AdminCommands(const AdminCommands&) = delete;
  AdminCommands& operator=(const AdminCommands&) = delete;
  virtual ~AdminCommands() = default;

  virtual std::optional<Page> identify_controller() = 0;
  virtual std::optional<Page> identify_namespace() = 0;
  virtual std::optional<Page> get_log(const LogRequest& request) = 0;
  /// Opcode 0xD3. It may mean anything to another vendor, so check the vendor first.
  virtual std::optional<Page> query_scaleflux_capacity() = 0;
};

/// Sends the commands to a namespace's block device, through libnvme.
std::shared_ptr<AdminCommands> open_nvme_admin(const std::string& device);

}  // namespace deltaleaf::bench::drive
